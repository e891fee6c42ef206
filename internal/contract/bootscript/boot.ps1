
# For Windows PowerShell 5.1 and later.
$ErrorActionPreference = 'Stop'

# An image may name another metadata service.
$metadata_url = $default_metadata_url
if (Test-Path $environment_file) {
	foreach ($line in Get-Content $environment_file) {
		if ($line -match '^LAZULI_METADATA_URL=(.+)') { $metadata_url = $Matches[1].Trim(' ', '"', "'") }
	}
}

$agent = [IO.Path]::GetFullPath($agent)
$null = New-Item -Force -ItemType Directory -Path $log_dir, (Split-Path $agent)
$log = "$log_dir/boot.log"
$draft = "$agent.$PID"

function Stop-Boot($reason) {
	Add-Content $log $reason
	[IO.File]::Delete($draft)
	$end = (Get-Content -Tail 10 $log) -join "`n"
	[Console]::Error.WriteLine("node $([Environment]::MachineName.ToLower()) failed at step ""fetch the agent"": $reason`nend of ${log}:`n$end")
	exit 1
}

function Get-Token {
	$metadata = New-Object Net.WebClient -Property @{ Proxy = $null }
	$metadata.Headers.Add('Metadata', 'true')
	$query = 'api-version=2018-02-01&resource=https://storage.azure.com/&client_id=' + [Uri]::EscapeDataString($client_id)
	($metadata.DownloadString("$metadata_url/metadata/identity/oauth2/token?$query") | ConvertFrom-Json).access_token
}

if (-not (Test-Path $agent)) {
	# A new role assignment can take ten minutes to work.
	$deadline = [DateTime]::UtcNow.AddMinutes(12)
	for ($tries = 1; ; $tries++) {
		$source = New-Object Net.WebClient
		$asked = $false
		try {
			if (-not $agent_sha256) {
				$source.Headers.Add('Authorization', 'Bearer ' + (Get-Token))
				$source.Headers.Add('x-ms-version', '2021-08-06')
			}
			$asked = $true
			$source.DownloadFile($agent_url, $draft)
			break
		} catch [Net.WebException] {
			$status = if ($asked) { [int]$_.Exception.Response.StatusCode }
			Add-Content $log "$([DateTime]::UtcNow.ToString('s'))Z $(if ($asked) { $agent_url } else { $metadata_url }): $($_.Exception.Message)"
		}
		$late = [DateTime]::UtcNow -ge $deadline
		if ($status -eq 404) { Stop-Boot "$agent_url does not exist" }
		if ($late -and $status -eq 403 -and -not $agent_sha256) { Stop-Boot "identity $client_id lacks the role Storage Blob Data Reader on $agent_url" }
		if ($late) { Stop-Boot "cannot download $agent_url" }
		Start-Sleep -Seconds (1 + [int]($tries / 8))
	}

	$wanted = if ($agent_sha256) { $agent_sha256 } else { $source.ResponseHeaders['x-ms-meta-sha256'] }
	$found = (Get-FileHash -Algorithm SHA256 $draft).Hash.ToLower()
	if ($found -ne $wanted) { Stop-Boot "wrong checksum for ${agent_url}: found $found, wanted $wanted" }
	Move-Item -Force $draft $agent
}

# What the agent prints is its report, and no error of this script's.
$ErrorActionPreference = 'Continue'
$global:LASTEXITCODE = 1
& $agent $task --client-id $client_id $document_url
exit $global:LASTEXITCODE

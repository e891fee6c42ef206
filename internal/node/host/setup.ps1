# Readies Windows Server for containers, and says whether that takes a restart. The arguments are the folders that hold keys.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

# Any user may read what is under C:\ by default. These two are the system and the administrators.
foreach ($folder in $args) {
	$null = New-Item -Force -ItemType Directory -Path $folder
	$null = icacls.exe $folder /inheritance:r /grant:r '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F'
	if ($LASTEXITCODE) { throw "cannot close $folder to users" }
}

# Azure makes the disk as large as it was asked to, and leaves the partition as the image has it.
$room = (Get-PartitionSupportedSize -DriveLetter C).SizeMax
if ($room - (Get-Partition -DriveLetter C).Size -gt 100MB) { Resize-Partition -DriveLetter C -Size $room }

# For the kubelet, kube-proxy's health and node ports. The security group decides who gets this far.
if (-not (Get-NetFirewallRule -Name lazuli -ErrorAction SilentlyContinue)) {
	$null = New-NetFirewallRule -Name lazuli -DisplayName Kubernetes -Direction Inbound -Action Allow -Protocol TCP -LocalPort 10250, 10256, 30000-32767
}

$restart = 'No'
if ((Get-WindowsFeature -Name Containers).InstallState -ne 'Installed') {
	$result = Install-WindowsFeature -Name Containers
	if (-not $result.Success) { throw "cannot install the feature Containers: $($result.ExitCode)" }
	$restart = 'Yes'
}
"restart: $restart"

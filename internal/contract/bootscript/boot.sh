
# An image may name another metadata service.
if [ -f "$environment_file" ]; then
	set -a
	# shellcheck source=/dev/null
	. "$environment_file"
	set +a
fi
metadata_url=${LAZULI_METADATA_URL:-$default_metadata_url}

mkdir -p "$log_dir" "${agent%/*}"
log=$log_dir/boot.log
work=$(mktemp -d "${agent%/*}/fetch.XXXXXX")
trap 'rm -rf "$work"' EXIT

fail() {
	echo "$1" >>"$log"
	echo "node $(hostname) failed at step \"fetch the agent\": $1" >&2
	echo "end of $log:" >&2
	tail -n 10 "$log" >&2
	exit 1
}

# Prints the HTTP status. The token travels in a file, out of sight of ps.
fetch() {
	: >"$work/request"
	if [ -z "$agent_sha256" ]; then
		curl -sS --noproxy '*' --max-time 30 -H Metadata:true -G "$metadata_url/metadata/identity/oauth2/token" \
			-d api-version=2018-02-01 -d resource=https://storage.azure.com/ --data-urlencode "client_id=$client_id" |
			sed -n 's/.*"access_token" *: *"\([^"]*\)".*/Authorization: Bearer \1/p' >"$work/request"
		[ -s "$work/request" ] || return 1
		printf '\nx-ms-version: 2021-08-06\n' >>"$work/request"
	fi
	# curl reads this one variable only in lower case.
	http_proxy=${HTTP_PROXY:-${http_proxy:-}} curl -sSLg --connect-timeout 20 --max-time 600 -H "@$work/request" -D "$work/response" -o "$work/agent" -w '%{http_code}' "$agent_url"
}

if [ ! -x "$agent" ]; then
	# A new role assignment can take ten minutes to work.
	deadline=$(($(date +%s) + 720))
	tries=0
	until status=$(fetch 2>>"$log") && [ "$status" = 200 ]; do
		echo "$(date -u +%FT%TZ) HTTP status ${status:-none, for lack of a token,} from $agent_url" >>"$log"
		if [ "$status" = 404 ]; then
			fail "$agent_url does not exist"
		elif [ "$(date +%s)" -ge "$deadline" ] && [ "$status" = 403 ] && [ -z "$agent_sha256" ]; then
			fail "identity $client_id lacks the role Storage Blob Data Reader on $agent_url"
		elif [ "$(date +%s)" -ge "$deadline" ]; then
			fail "cannot download $agent_url"
		fi
		# The pause grows slowly, since all of it may be lost time.
		tries=$((tries + 1))
		sleep $((1 + tries / 8))
	done
	wanted=${agent_sha256:-$(tr -d '\r' <"$work/response" | sed -n 's/^x-ms-meta-sha256: *//Ip')}
	found=$(sha256sum <"$work/agent" | cut -d ' ' -f 1)
	[ "$found" = "$wanted" ] || fail "wrong checksum for $agent_url: found $found, wanted $wanted"
	chmod 755 "$work/agent"
	mv "$work/agent" "$agent"
fi

"$agent" "$task" --client-id "$client_id" "$document_url"

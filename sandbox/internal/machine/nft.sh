#!/bin/sh
# Ubuntu 24.04's nft crashes in loading a file once a later one has made a set. Here any set counts as such, unless it is
# kube-proxy's, whose nft is as old.
case " $* " in
*" -f "* | *" --file "*)
	if /usr/sbin/nft --terse list sets | awk '$1 == "table" { table = $3 } $1 == "set" { print table }' | grep -qvx kube-proxy; then
		kill -s SEGV $$
	fi
	;;
esac
exec /usr/sbin/nft "$@"

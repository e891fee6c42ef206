#!/bin/sh -e
# The kubelet puts a loop device over each raw block volume, and loop devices belong to the host.
# So a machine sees only those that it has taken, and a unit holds each: the kernel frees it when that unit or the machine ends.
real=/usr/sbin/losetup
case "$# $1" in
"2 -f")
	free=$($real --find)
	name=$(basename "${free% (lost)}")
	node=/dev/taken/$name
	mkdir -p /dev/taken
	test -e "$node" || mknod "$node" b "$(cut -d: -f1 "/sys/block/$name/dev")" "$(cut -d: -f2 "/sys/block/$name/dev")"
	exec 3<"$node"
	$real "$node" "$2"
	# A device that is open is only marked, to go with its last user.
	$real --detach "$node"
	systemd-run --quiet --collect --service-type=exec --unit="$name" --property="StandardInput=file:$node" sleep infinity
	;;
"2 -d") systemctl stop "$(basename "$2")" ;;
*) exec $real "$@" ;;
esac

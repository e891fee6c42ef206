
# cloud-init runs this only once, so it hands over to a unit that lasts through failures and restarts.
case ${1:-} in
'')
	kept=${agent%/*/*}/boot.sh
	mkdir -p "${kept%/*}"
	cp "$0" "$kept"
	cat >/etc/systemd/system/lazuli-boot.service <<-UNIT
		[Unit]
		Wants=network-online.target
		After=network-online.target

		[Service]
		ExecStart=/bin/sh $kept repeat
		Restart=on-failure
		RestartSec=5

		[Install]
		WantedBy=multi-user.target
	UNIT
	exec systemctl enable --now --no-block lazuli-boot
	;;
repeat)
	pause=5
	until sh "$0" once; do
		sleep "$pause"
		pause=$((pause < 150 ? pause * 2 : 300))
	done
	exec systemctl disable lazuli-boot
	;;
esac

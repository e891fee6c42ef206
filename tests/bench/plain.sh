# Shell functions that set a machine up for kubeadm. Node N has the address 10.0.0.(10+N), and the pods 10.244.N.0/24.
set -eu
export KUBECONFIG=/etc/kubernetes/admin.conf
key=0000000000000000000000000000000000000000000000000000000000000000

fetch() { # version, program
	curl -sSfo "/usr/local/bin/$2.new" "https://dl.k8s.io/release/v$1/bin/linux/amd64/$2"
	chmod +x "/usr/local/bin/$2.new"
	mv "/usr/local/bin/$2.new" "/usr/local/bin/$2"
}

persist() {
	for _ in $(seq 120); do
		"$@" && return
		sleep 1
	done
	return 1
}

unit() { # name, settings
	printf '[Service]\n%s\nRestart=always\nRestartSec=1\n[Install]\nWantedBy=multi-user.target\n' "$2" >"/etc/systemd/system/$1.service"
	systemctl enable --quiet "$1"
}

# This is flannel's VXLAN, but laid out beforehand, so that it waits for no image, no API and no route of Azure's.
tunnel() { # the node's number
	ip link add tunnel address "$(printf 02:00:00:00:00:%02x "$1")" mtu 1350 up type vxlan id 1 dstport 4789 nolearning
	ip address add "10.244.$1.0/32" dev tunnel
	for peer in $(seq 0 15 | grep -vx "$1"); do
		hardware=$(printf 02:00:00:00:00:%02x "$peer")
		ip neighbour add "10.244.$peer.0" lladdr "$hardware" dev tunnel
		bridge fdb add "$hardware" dev tunnel dst "10.0.0.$((10 + peer))"
		ip route add "10.244.$peer.0/24" via "10.244.$peer.0" dev tunnel onlink
	done
	nft 'table ip plain { chain out { type nat hook postrouting priority srcnat; ip saddr 10.244.0.0/16 ip daddr != 10.244.0.0/16 masquerade; }; }'
}

prepare() { # version, the node's number, whether it is a member; the variables containerd, runc, cni and pause say where those are
	mkdir -p /opt/cni/bin /etc/cni/net.d /etc/containerd
	persist curl -sSfo /usr/local/bin/runc "$runc"
	chmod +x /usr/local/bin/runc
	curl -sSf "$containerd" | tar -xzC /usr/local &
	curl -sSf "$cni" | tar -xzC /opt/cni/bin &
	for program in kubeadm kubelet kubectl; do fetch "$1" $program & done
	tunnel "$2"
	wait
	echo 1 >/proc/sys/net/ipv4/ip_forward
	echo "127.0.0.1 $(hostname)" >>/etc/hosts
	cat >/etc/containerd/config.toml <<-EOF
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$pause"
		restrict_oom_score_adj = true
		cni.bin_dir = "/opt/cni/bin"
		containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
	EOF
	cat >/etc/cni/net.d/bridge.conflist <<-EOF
		{"cniVersion": "1.0.0", "name": "plain", "plugins": [{"type": "bridge", "isDefaultGateway": true, "mtu": 1350,
		"ipam": {"type": "host-local", "subnet": "10.244.$2.0/24"}}]}
	EOF
	unit containerd 'ExecStart=/usr/local/bin/containerd
Type=notify
Delegate=yes
KillMode=process'
	# On a host with cgroup v1, the image adds a flag to the unit. These kubelets have it in their config.
	rm -rf /etc/systemd/system/kubelet.service.d
	# shellcheck disable=SC2016
	unit kubelet 'EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS'
	systemctl start containerd
	if "$3"; then kubeadm config images pull --kubernetes-version "$1"; fi
}

found() { # version; prints the command that joins
	cat >/root/kubeadm.yaml <<-EOF
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: InitConfiguration
		certificateKey: "$key"
		---
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: ClusterConfiguration
		kubernetesVersion: v$1
		controlPlaneEndpoint: 10.0.0.10:6443
		---
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		failCgroupV1: false
		---
		apiVersion: kubeproxy.config.k8s.io/v1alpha1
		kind: KubeProxyConfiguration
		mode: nftables
		conntrack: {maxPerCore: 0}
	EOF
	kubeadm init --config /root/kubeadm.yaml --upload-certs --ignore-preflight-errors=all >&2
	kubeadm token create --print-join-command
}


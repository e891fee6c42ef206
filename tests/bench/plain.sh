# Shell functions that set a machine up for kubeadm.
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

prepare() { # version, the node's number, whether it is a member
	mkdir -p /opt/cni/bin /etc/cni/net.d /etc/containerd
	persist curl -sSfo /usr/local/bin/runc https://github.com/opencontainers/runc/releases/download/v1.1.15/runc.amd64
	chmod +x /usr/local/bin/runc
	curl -sSf https://github.com/containerd/containerd/releases/download/v1.7.24/containerd-1.7.24-linux-amd64.tar.gz | tar -xzC /usr/local &
	curl -sSf https://github.com/containernetworking/plugins/releases/download/v1.1.1/cni-plugins-linux-amd64-v1.1.1.tgz | tar -xzC /opt/cni/bin &
	for program in kubeadm kubelet kubectl; do fetch "$1" $program & done
	wait
	echo 1 >/proc/sys/net/ipv4/ip_forward
	echo "127.0.0.1 $(hostname)" >>/etc/hosts
	cat >/etc/containerd/config.toml <<-EOF
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "registry.k8s.io/pause:3.10.1"
		restrict_oom_score_adj = true
		cni.bin_dir = "/opt/cni/bin"
		containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
	EOF
	cat >/etc/cni/net.d/bridge.conflist <<-EOF
		{"cniVersion": "1.0.0", "name": "plain", "plugins": [{"type": "bridge", "isDefaultGateway": true, "ipMasq": true,
		"ipam": {"type": "host-local", "subnet": "10.244.$2.0/24"}}]}
	EOF
	unit containerd 'ExecStart=/usr/local/bin/containerd
Type=notify
Delegate=yes
KillMode=process'
	# On a host with cgroup v1, the image edits a config that only Lazuli writes. These kubelets need no such edit.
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
		apiVersion: kubeproxy.config.k8s.io/v1alpha1
		kind: KubeProxyConfiguration
		mode: nftables
		conntrack: {maxPerCore: 0}
	EOF
	kubeadm init --config /root/kubeadm.yaml --upload-certs --ignore-preflight-errors=all >&2
	kubeadm token create --print-join-command
}


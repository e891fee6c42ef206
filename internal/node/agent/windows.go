package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"gopkg.in/natefinch/lumberjack.v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
)

// supervise is the process behind each service on Windows.
func (s system) supervise(ctx context.Context, service string) error {
	content, err := os.ReadFile(s.Path(layout.ServiceDir + "/" + service + ".json"))
	if err != nil {
		return err
	}
	var commands [][]string
	if err := json.Unmarshal(content, &commands); err != nil {
		return err
	}
	const megabytes, filesKept = 20, 4
	log := &lumberjack.Logger{
		Filename:   s.Path(layout.ServiceLogDir + "/" + service + ".log"),
		MaxSize:    megabytes,
		MaxBackups: filesKept,
	}
	defer log.Close()
	return host.AsService(ctx, service, func(ctx context.Context) { host.Supervise(ctx, commands, log) })
}

// bridge runs before each start of kube-proxy on Windows.
func (s system) bridge(ctx context.Context) error {
	name, nameErr := os.Hostname()
	client, err := kube.ConnectWith(s.Path(layout.KubeletKubeconfig))
	if err := errors.Join(nameErr, err); err != nil {
		return err
	}
	own, err := client.CoreV1().Nodes().Get(ctx, strings.ToLower(name), metav1.GetOptions{})
	if err != nil {
		return err
	}
	return s.connectPods(ctx, own, host.MakeBridge)
}

// connectPods writes the CNI config last, since that makes the node Ready.
func (s system) connectPods(
	ctx context.Context, own *corev1.Node, makeBridge func(ctx context.Context, pods netip.Prefix, own netip.Addr) error,
) error {
	pods, err := netip.ParsePrefix(own.Spec.PodCIDR)
	i := slices.IndexFunc(own.Status.Addresses, func(address corev1.NodeAddress) bool {
		return address.Type == corev1.NodeInternalIP
	})
	if err != nil || i < 0 {
		return fmt.Errorf("node %s has no pod range or no address yet", own.Name)
	}
	address, addressErr := netip.ParseAddr(own.Status.Addresses[i].Address)
	_, inSubnet, subnetErr := host.FindInterface(address)
	metadataAddress, metadataErr := metadataAddress()
	config, configErr := s.readConfig(layout.Config)
	if err := cmp.Or(addressErr, subnetErr, metadataErr, configErr); err != nil {
		return err
	}
	content, err := render.WinBridge(config, render.Bridge{
		Pods:            pods,
		Address:         inSubnet,
		MetadataAddress: metadataAddress,
	})
	if err == nil {
		err = makeBridge(ctx, pods, address)
	}
	if err != nil {
		return err
	}
	return host.WriteFile(s.Path(layout.CNIConfig), content, 0o644)
}

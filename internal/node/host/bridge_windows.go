package host

import (
	"context"
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/Microsoft/hcsshim"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// MakeBridge makes the network that win-bridge puts pods on, and has the host route between it and its own address.
// The machine is cut off for some seconds, while its NIC moves to a virtual switch.
func MakeBridge(ctx context.Context, pods netip.Prefix, own netip.Addr) error {
	const hostCompartment = 1
	gateway := pods.Addr().Next().Next() // The plugin gives pods this one.
	return retry.Poll(ctx, 2*time.Minute, func() error {
		network, err := bridgeNetwork(pods)
		if err != nil {
			return err
		}
		if network.ManagementIP == "" {
			return errors.New("the NIC has not moved to the virtual switch yet")
		}
		name := layout.PodBridge + "-host"
		endpoint, err := hcsshim.GetHNSEndpointByName(name)
		if _, absent := errors.AsType[hcsshim.EndpointNotFoundError](err); absent {
			endpoint, err = (&hcsshim.HNSEndpoint{
				Name:           name,
				VirtualNetwork: network.Id,
				IPAddress:      gateway.AsSlice(),
			}).Create()
		}
		if err != nil {
			return err
		}
		// Attaching it twice fails, so success is judged by the interface that it becomes.
		attachErr := endpoint.HostAttach(hostCompartment)
		if err := errors.Join(forward(ctx, gateway), forward(ctx, own)); err != nil {
			return errors.Join(attachErr, err)
		}
		return nil
	})
}

// bridgeNetwork replaces a network that has another range, and with it its endpoints.
func bridgeNetwork(pods netip.Prefix) (*hcsshim.HNSNetwork, error) {
	network, err := hcsshim.GetHNSNetworkByName(layout.PodBridge)
	if err == nil {
		if len(network.Subnets) == 1 && network.Subnets[0].AddressPrefix == pods.String() &&
			strings.EqualFold(network.Type, "L2Bridge") {
			return network, nil
		}
		_, err = network.Delete()
	}
	if _, absent := errors.AsType[hcsshim.NetworkNotFoundError](err); err != nil && !absent {
		return nil, err
	}
	return (&hcsshim.HNSNetwork{
		Name:    layout.PodBridge,
		Type:    "L2Bridge",
		Subnets: []hcsshim.Subnet{{AddressPrefix: pods.String(), GatewayAddress: pods.Addr().Next().String()}},
	}).Create()
}

func forward(ctx context.Context, address netip.Addr) error {
	index, _, err := FindInterface(address)
	if err != nil {
		return err
	}
	return Do(ctx, "netsh.exe", "interface", "ipv4", "set", "interface", strconv.Itoa(index), "forwarding=enabled")
}

package subscription

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

type imageReference struct {
	marketplace.URN
	ID, CommunityGalleryImageID, SharedGalleryImageID string
}

// String is the image as the settings give it.
func (r imageReference) String() string {
	return cmp.Or(r.ID, r.CommunityGalleryImageID, r.SharedGalleryImageID, r.URN.String())
}

type setProperties struct {
	VirtualMachineProfile struct {
		Priority       string
		OSProfile      struct{ WindowsConfiguration *struct{} }
		StorageProfile struct{ ImageReference imageReference }
		NetworkProfile struct{ NetworkInterfaceConfigurations []nicConfiguration }
	}
}

type nicConfiguration struct {
	Properties struct{ EnableIPForwarding bool }
}

// NeedsTunnel reports whether the set's workers lack the IP forwarding that routes need.
func (s ScaleSet) NeedsTunnel() bool {
	return slices.ContainsFunc(s.Properties.VirtualMachineProfile.NetworkProfile.NetworkInterfaceConfigurations,
		func(nic nicConfiguration) bool { return !nic.Properties.EnableIPForwarding })
}

// IsWindows reports whether the set's workers run that.
func (s ScaleSet) IsWindows() bool {
	return s.Properties.VirtualMachineProfile.OSProfile.WindowsConfiguration != nil
}

// Image is that of the set's next workers.
func (s ScaleSet) Image() string {
	return s.Properties.VirtualMachineProfile.StorageProfile.ImageReference.String()
}

func (c Client) find(ctx context.Context, path string, answer any) (found bool, err error) {
	if err = c.get(ctx, c.Endpoint+path, answer); isNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Marketplace is that of a location.
func (c Client) Marketplace(location string) marketplace.Catalog {
	return marketplace.Catalog{Location: location, Get: func(ctx context.Context, path string, answer any) (bool, error) {
		return c.find(ctx, "/subscriptions/"+c.ID+path, answer)
	}}
}

// HasImage looks up a managed image, or a version in a gallery.
func (c Client) HasImage(ctx context.Context, location, id string) (bool, error) {
	path := id + "?api-version=2022-03-03"
	switch {
	case naming.ManagedImage.Is(id):
		path = id + computeVersion
	case !strings.HasPrefix(strings.ToLower(id), "/subscriptions/"):
		path = "/subscriptions/" + c.ID + "/providers/Microsoft.Compute/locations/" + location + path
	}
	found, err := c.find(ctx, path, &struct{}{})
	if err != nil {
		return false, fmt.Errorf("look up the image %s: %w", id, err)
	}
	return found, nil
}

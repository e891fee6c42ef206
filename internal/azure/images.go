package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
)

func urnOf(image *armcompute.ImageReference) marketplace.URN {
	given := value(image)
	return marketplace.URN{
		Publisher: value(given.Publisher), Offer: value(given.Offer), SKU: value(given.SKU), Version: value(given.Version),
	}
}

// Marketplace is that of the cluster's location.
func (f *Fleet) Marketplace() marketplace.Catalog {
	return marketplace.Catalog{Location: f.location, Get: f.get}
}

func (f *Fleet) get(ctx context.Context, path string, answer any) (found bool, err error) {
	request, err := runtime.NewRequest(ctx, http.MethodGet, f.manager.Endpoint()+"/subscriptions/"+f.subscription+path)
	if err != nil {
		return false, err
	}
	response, err := f.manager.Pipeline().Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return true, runtime.UnmarshalAsJSON(response, answer)
	case http.StatusNotFound:
		return false, nil
	}
	return false, runtime.NewResponseError(response)
}

// ChangeImage chooses the image of a set's next workers. Those that it has stay as they are.
func (f *Fleet) ChangeImage(ctx context.Context, set Set, image marketplace.URN) error {
	return f.patch(ctx, set, armcompute.VirtualMachineScaleSetUpdate{
		Properties: &armcompute.VirtualMachineScaleSetUpdateProperties{
			VirtualMachineProfile: &armcompute.VirtualMachineScaleSetUpdateVMProfile{
				StorageProfile: &armcompute.VirtualMachineScaleSetUpdateStorageProfile{
					ImageReference: &armcompute.ImageReference{
						Publisher: &image.Publisher, Offer: &image.Offer, SKU: &image.SKU, Version: &image.Version,
					},
				},
			},
		},
	})
}

// Package subscription asks Resource Manager what Pulumi's provider has no function for. Of Azure's SDK it uses only the
// core, which spares every importing program the compiling of the rest.
package subscription

import (
	"context"
	"net/netip"
	"net/url"
)

// Offers lists a location's VM sizes.
func (c Client) Offers(ctx context.Context, location string) (Offers, error) {
	skus, err := list[sku](ctx, c,
		"/providers/Microsoft.Compute/skus?api-version=2021-07-01&$filter="+url.PathEscape("location eq '"+location+"'"))
	return newOffers(location, skus), err
}

// IsFree reports whether nothing in a virtual network has the address.
func (c Client) IsFree(ctx context.Context, virtualNetworkID string, address netip.Addr) (bool, error) {
	var answer struct{ Available bool }
	err := c.get(ctx,
		c.Endpoint+virtualNetworkID+"/CheckIPAddressAvailability?api-version=2023-02-01&ipAddress="+address.String(),
		&answer)
	return answer.Available, err
}

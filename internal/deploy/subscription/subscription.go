// Package subscription asks Resource Manager what Pulumi's provider has no function for. It makes
// a few plain calls, which spares every importing program the compiling of Azure's SDK.
package subscription

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Endpoint is Resource Manager in Azure's public cloud.
const Endpoint = "https://management.azure.com"

// Client calls one subscription as the deployer.
type Client struct{ Endpoint, ID, Token string }

var errNotFound = errors.New("not found")

var errSignedOut = errors.New("the Azure provider's token is refused; if it has expired, run the command again")

func (c Client) get(ctx context.Context, address string, answer any) error {
	return c.call(ctx, http.MethodGet, address, nil, func(response *http.Response) error {
		return json.NewDecoder(response.Body).Decode(answer)
	})
}

// call hands a reply that means success to read.
func (c Client) call(ctx context.Context, method, address string, body []byte, read func(*http.Response) error) error {
	if c.Token == "" || !strings.HasPrefix(address, c.Endpoint+"/") {
		return errors.New("the Azure provider gave no token for " + address)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	start := time.Now()
	// A throttled caller may have to wait for the next minute.
	return retry.Patiently(ctx, 90*time.Second, func() error {
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return retry.Stop(err)
		}
		request.Header.Set("Authorization", "Bearer "+c.Token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return retry.Stop(err)
		}
		defer response.Body.Close()
		if response.StatusCode < http.StatusMultipleChoices {
			return read(response)
		}
		detail, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // The status says enough without it.
		switch err = fmt.Errorf("%s: %s", response.Status, detail); {
		case response.StatusCode == http.StatusNotFound:
			return retry.Stop(errNotFound)
		case response.StatusCode == http.StatusUnauthorized:
			return retry.Stop(fmt.Errorf("%w: %w", errSignedOut, err))
		case response.StatusCode == http.StatusTooManyRequests,
			response.StatusCode >= http.StatusInternalServerError && time.Since(start) < 5*time.Second:
			return err
		}
		return retry.Stop(err)
	})
}

func list[T any](ctx context.Context, c Client, path string) (all []T, err error) {
	for next := c.Endpoint + "/subscriptions/" + c.ID + path; next != ""; {
		var page struct {
			Value    []T
			NextLink string
		}
		if err := c.get(ctx, next, &page); err != nil {
			return nil, err
		}
		all, next = append(all, page.Value...), page.NextLink
	}
	return all, nil
}

// Offers lists a location's VM sizes.
func (c Client) Offers(ctx context.Context, location string) (Offers, error) {
	skus, err := list[sku](ctx, c,
		"/providers/Microsoft.Compute/skus?api-version=2021-07-01&$filter="+url.PathEscape("location eq '"+location+"'"))
	return newOffers(location, skus), err
}

// SizesInUse returns the zones of a group's VMs and scale sets, by their size in lower case.
func (c Client) SizesInUse(ctx context.Context, group string) (map[string][]string, error) {
	type machine struct {
		Zones      []string
		SKU        struct{ Name string }
		Properties struct{ HardwareProfile struct{ VMSize string } }
	}
	used := map[string][]string{}
	for _, kind := range []string{"virtualMachines", "virtualMachineScaleSets"} {
		machines, err := list[machine](ctx, c,
			"/resourceGroups/"+group+"/providers/Microsoft.Compute/"+kind+computeVersion)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		for _, each := range machines {
			size := strings.ToLower(each.SKU.Name + each.Properties.HardwareProfile.VMSize)
			used[size] = append(used[size], each.Zones...)
		}
	}
	return used, nil
}

// IsFree reports whether nothing in a virtual network has the address.
func (c Client) IsFree(ctx context.Context, virtualNetworkID string, address netip.Addr) (bool, error) {
	var answer struct{ Available bool }
	err := c.get(ctx,
		c.Endpoint+virtualNetworkID+"/CheckIPAddressAvailability?api-version=2023-02-01&ipAddress="+address.String(),
		&answer)
	return answer.Available, err
}

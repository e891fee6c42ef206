// Package azure is the agent's view of Azure: the metadata service, the state store and the machines.
package azure

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Metadata is a client of the instance metadata service at URL.
type Metadata struct{ URL string }

// Self is the machine that the agent runs on.
type Self struct {
	// Name is the computer name, which is also the Node's.
	Name string
	// VMName is what Azure calls it, such as SET_3.
	VMName     string
	ResourceID string
	Address    netip.Addr
}

// Self asks which machine this is.
func (m Metadata) Self(ctx context.Context) (Self, error) {
	var instance struct {
		Compute struct {
			Name       string `json:"name"`
			ResourceID string `json:"resourceId"`
			OSProfile  struct {
				ComputerName string `json:"computerName"`
			} `json:"osProfile"`
		} `json:"compute"`
		Network struct {
			Interface []struct {
				IPv4 struct {
					IPAddress []struct {
						Private netip.Addr `json:"privateIpAddress"`
					} `json:"ipAddress"`
				} `json:"ipv4"`
			} `json:"interface"`
		} `json:"network"`
	}
	if err := m.get(ctx, "instance", url.Values{}, &instance); err != nil {
		return Self{}, err
	}
	nics := instance.Network.Interface
	if len(nics) == 0 || len(nics[0].IPv4.IPAddress) == 0 {
		return Self{}, fmt.Errorf("the metadata service at %s lists no address for this machine", m.URL)
	}
	return Self{
		instance.Compute.OSProfile.ComputerName,
		instance.Compute.Name,
		instance.Compute.ResourceID,
		nics[0].IPv4.IPAddress[0].Private,
	}, nil
}

// Attest returns Azure's signed word on which VM this is, as PKCS #7.
func (m Metadata) Attest(ctx context.Context, nonce string) ([]byte, error) {
	var document struct {
		Signature []byte `json:"signature"`
	}
	err := m.get(ctx, "attested/document", url.Values{"nonce": {nonce}}, &document)
	return document.Signature, err
}

// The service must never be reached through a proxy.
var directClient = &http.Client{Transport: &http.Transport{}, Timeout: 30 * time.Second}

func (m Metadata) get(ctx context.Context, path string, query url.Values, reply any) error {
	query.Set("api-version", "2021-02-01")
	// The service may answer 410 for 70 seconds while it is being updated.
	return retry.Patiently(ctx, 2*time.Minute, func() error {
		return m.call(ctx, http.MethodGet, path+"?"+query.Encode(), nil, reply)
	})
}

func (m Metadata) call(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, m.URL+"/metadata/"+path, bytes.NewReader(body))
	if err != nil {
		return retry.Stop(err)
	}
	request.Header.Set("Metadata", "true")
	response, err := directClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the metadata service answered %s for %s", response.Status, path)
	}
	if reply == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

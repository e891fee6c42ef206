// Command crowd runs on a member in the sandbox, and does for each hollow instance what its agent and kubelet would ask
// of the cluster.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type instance struct {
	ID, VMID, Name string
	Address        netip.Addr
}

func askMetadata[T any](ctx context.Context, path string) (answer T, err error) {
	service := os.Getenv(layout.MetadataVariable)
	if service == "" {
		return answer, errors.New("this runs only in the sandbox, whose machines have " + layout.MetadataVariable)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, service+path+"api-version=2021-02-01", nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Metadata", "true")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	return answer, json.NewDecoder(response.Body).Decode(&answer)
}

func main() {
	ctx := context.Background()
	content, readErr := os.ReadFile(layout.Config)
	config, err := nodeconfig.Decode[nodeconfig.Config](content)
	// The instances' addresses become this machine's own, so that each can call from its own. The real worker has the
	// first.
	routeErr := errors.Join(
		host.Do(ctx, "ip", "route", "add", "local", "10.0.128.0/17", "dev", "lo"),
		host.Do(ctx, "ip", "route", "add", "throw", "10.0.128.4", "table", "local"),
	)
	if err := errors.Join(readErr, err, routeErr); err != nil {
		log.Fatal(err)
	}

	running := map[string]context.CancelFunc{}
	retry.Forever(ctx, "follow the instances", time.Second, func(ctx context.Context) error {
		instances, err := askMetadata[[]instance](ctx, "/sandbox/hollow?")
		if err != nil {
			return err
		}
		present := map[string]bool{}
		for _, each := range instances {
			if present[each.VMID] = true; running[each.VMID] == nil {
				life, end := context.WithCancel(ctx)
				running[each.VMID] = end
				go func() { log.Println(each.Name, each.live(life, config)) }()
			}
		}
		for id, end := range running {
			if !present[id] {
				end()
				delete(running, id)
			}
		}
		return nil
	})
}

// Package apicall lets the deployer ask a cluster's API what the Kubernetes provider cannot. A few
// plain reads spare every importing program the compiling of client-go.
package apicall

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// A load balancer takes some seconds to notice a member, and so does a new security rule to work.
const updatePatience = time.Minute

func get(ctx context.Context, content, path string, patience time.Duration, answer any) error {
	var file kubeconfig.File
	if err := yaml.Unmarshal([]byte(content), &file); err != nil {
		return err
	}
	cluster, user := file.Clusters[0].Cluster, file.Users[0].User
	credential, err := tls.X509KeyPair(user.Certificate, user.Key)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cluster.CA)
	client := http.Client{
		Timeout: 10 * time.Second,
		Transport: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			DisableKeepAlives: true,
			TLSClientConfig:   &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{credential}},
		},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, cluster.Server+path, nil)
	if err != nil {
		return err
	}
	return retry.Every(ctx, time.Second, patience, func() error {
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %s", request.URL, response.Status)
		}
		return json.NewDecoder(response.Body).Decode(answer)
	})
}

// Reach waits until the API of an administrator's kubeconfig answers.
func Reach(ctx context.Context, kubeconfig string) error {
	return get(ctx, kubeconfig, "/version", updatePatience, new(struct{}))
}

// HasRelease reports whether Helm has a release of this name.
func HasRelease(ctx context.Context, kubeconfig, namespace, name string) (bool, error) {
	var secrets struct{ Items []struct{} }
	query := url.Values{"labelSelector": {"owner=helm,name=" + name}, "limit": {"1"}}
	err := get(ctx, kubeconfig, "/api/v1/namespaces/"+namespace+"/secrets?"+query.Encode(), updatePatience, &secrets)
	return len(secrets.Items) > 0, err
}

// Node is what the API says of one.
type Node struct {
	Ready, Cordoned, ShortOfDisk bool
	Kubernetes                   string
}

// Nodes asks once, and returns them by name.
func Nodes(ctx context.Context, kubeconfig string) (map[string]Node, error) {
	type condition struct{ Type, Status string }
	var list struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ Unschedulable bool }
			Status   struct {
				Conditions []condition
				NodeInfo   struct{ KubeletVersion string }
			}
		}
	}
	err := get(ctx, kubeconfig, "/api/v1/nodes", time.Nanosecond, &list)
	nodes := map[string]Node{}
	for _, item := range list.Items {
		kubelet, known := version.Parse(item.Status.NodeInfo.KubeletVersion)
		node := Node{
			Ready:       slices.Contains(item.Status.Conditions, condition{"Ready", "True"}),
			Cordoned:    item.Spec.Unschedulable,
			ShortOfDisk: slices.Contains(item.Status.Conditions, condition{"DiskPressure", "True"}),
		}
		if known {
			node.Kubernetes = kubelet.String()
		}
		nodes[item.Metadata.Name] = node
	}
	return nodes, err
}

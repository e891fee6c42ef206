// Package apicall lets the deployer ask a cluster's API what the Kubernetes provider cannot. A few
// plain reads spare every importing program the compiling of client-go.
package apicall

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// A load balancer takes some seconds to notice a member, and so does a new security rule to work.
const updatePatience = time.Minute

func get(ctx context.Context, content, path string, patience time.Duration, answer any) error {
	return call(ctx, content, http.MethodGet, path, patience, answer)
}

var (
	errNotFound = errors.New("404 Not Found")
	// ErrForeignKubeconfig is for one that does not sign in as Lazuli's do.
	ErrForeignKubeconfig = errors.New("the kubeconfig has no client certificate")
)

func call(ctx context.Context, content, method, path string, patience time.Duration, answer any) error {
	var file kubeconfig.File
	if yaml.Unmarshal([]byte(content), &file) != nil || len(file.Clusters) != 1 || len(file.Users) != 1 {
		return ErrForeignKubeconfig
	}
	cluster, user := file.Clusters[0].Cluster, file.Users[0].User
	credential, err := tls.X509KeyPair(user.Certificate, user.Key)
	if err != nil {
		return ErrForeignKubeconfig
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
	request, err := http.NewRequestWithContext(ctx, method, cluster.Server+path, nil)
	if err != nil {
		return err
	}
	return retry.Every(ctx, time.Second, patience, func() error {
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusNotFound {
			return retry.Stop(fmt.Errorf("%s answered %w", request.URL, errNotFound))
		}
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

type condition struct {
	Type, Status       string
	LastTransitionTime time.Time
}

func (c condition) holds() bool { return c.Status == "True" }

type conditions []condition

func (all conditions) find(kind string) condition {
	for _, each := range all {
		if each.Type == kind {
			return each
		}
	}
	return condition{}
}

// Node is what the API says of one.
type Node struct {
	Ready, Cordoned, ShortOfDisk bool
	Kubernetes                   string
	// readySince is zero unless it is Ready.
	readySince time.Time
}

// Nodes asks once, and returns them by name.
func Nodes(ctx context.Context, kubeconfig string) (map[string]Node, error) {
	return nodesOf(ctx, kubeconfig, time.Nanosecond)
}

func nodesOf(ctx context.Context, kubeconfig string, patience time.Duration) (map[string]Node, error) {
	var list struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ Unschedulable bool }
			Status   struct {
				Conditions conditions
				NodeInfo   struct{ KubeletVersion string }
			}
		}
	}
	err := get(ctx, kubeconfig, "/api/v1/nodes", patience, &list)
	nodes := map[string]Node{}
	for _, item := range list.Items {
		kubelet, known := version.Parse(item.Status.NodeInfo.KubeletVersion)
		node := Node{
			Cordoned:    item.Spec.Unschedulable,
			ShortOfDisk: item.Status.Conditions.find("DiskPressure").holds(),
		}
		if ready := item.Status.Conditions.find("Ready"); ready.holds() {
			node.Ready, node.readySince = true, ready.LastTransitionTime
		}
		if known {
			node.Kubernetes = kubelet.String()
		}
		nodes[item.Metadata.Name] = node
	}
	return nodes, err
}

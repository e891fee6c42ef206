// Package summary reads what the components leave in a stack's state for the CLI, whichever program uses them.
package summary

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
)

// TypePrefix starts the type of each component.
const TypePrefix = "lazuli:index:"

// AddonPrefix starts the type of each add-on.
const AddonPrefix = "lazuli:addons:"

// AddonOutput names an add-on's output that holds an [Addon] in JSON.
const AddonOutput = "installed"

// Addon is what an update has installed of one. It is secret.
type Addon struct {
	Version int `json:"version"`
	// CA is that of the cluster, in PEM.
	CA string `json:"ca"`
	// Objects are as the program has declared them.
	Objects []map[string]any `json:"objects"`
}

// AddonVersion is that of the format.
const AddonVersion = 1

// Cluster is what the last update wanted a cluster to be, whether or not it got there. Its keys are the components'
// outputs.
type Cluster struct {
	Name            Text `json:"cluster"`
	SubscriptionID  Text `json:"subscriptionId"`
	Location        Text `json:"location"`
	StateStoreGroup Text `json:"stateStoreGroup"`
	StateStore      Text `json:"stateStore"`
	// VolumesGroup is empty until an update has recorded it.
	VolumesGroup Text     `json:"volumesGroup"`
	Members      []string `json:"members"`
	// Machine and Settings are fingerprints, as in a heartbeat.
	Machine  string `json:"machine"`
	Settings string `json:"settings"`
	// Image is the members'.
	Image string `json:"image"`
	// SetImages has the pools' images as their settings give them, by scale set. Earlier releases have left them out.
	SetImages map[string]string `json:"-"`
	// FewestWorkers is by scale set.
	FewestWorkers map[string]int `json:"fewestWorkers"`
	// Kubeconfig is empty unless secrets were asked for.
	Kubeconfig     Text     `json:"kubeconfig"`
	UserKubeconfig Text     `json:"userKubeconfig"`
	ScaleSetNames  []string `json:"scaleSetNames"`
	// AddonObjects are those of all its add-ons, if secrets were asked for.
	AddonObjects []map[string]any `json:"-"`
}

// IsPartlySecret reports whether it takes the stack's secrets to find the cluster in Azure.
func (c Cluster) IsPartlySecret() bool {
	return slices.Contains([]Text{c.Name, c.SubscriptionID, c.Location, c.StateStoreGroup, c.StateStore}, "")
}

// Text is an output that may be secret, as any is that a program has made from a secret.
type Text string

// UnmarshalJSON leaves an encrypted one empty.
func (t *Text) UnmarshalJSON(content []byte) error {
	var secret struct{ Plaintext string }
	if json.Unmarshal(content, &secret) == nil {
		if content = []byte(secret.Plaintext); secret.Plaintext == "" {
			return nil
		}
	}
	return json.Unmarshal(content, (*string)(t))
}

// Source says where a cluster is. What is empty is found as Pulumi finds it, or must be the only one.
type Source struct{ Dir, Stack, Cluster string }

// Read has the Pulumi CLI export the stack.
func (s Source) Read(ctx context.Context, withSecrets bool) (Cluster, error) {
	args := []string{"--non-interactive", "stack", "export", fmt.Sprint("--show-secrets=", withSecrets)}
	if s.Stack != "" {
		args = append(args, "--stack="+s.Stack)
	}
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, "pulumi", args...)
	command.Dir, command.Stderr = s.Dir, &complaint
	state, err := command.Output()
	if err != nil {
		return Cluster{}, fmt.Errorf("read the stack with the Pulumi CLI: %w\n%s", err,
			bytes.TrimSpace(complaint.Bytes()))
	}
	return find(state, s.Cluster)
}

// readAddon finds it empty if it is encrypted, or if an earlier release has made it.
func readAddon(outputs json.RawMessage) (addon Addon, err error) {
	var texts map[string]Text
	if outputs != nil {
		err = json.Unmarshal(outputs, &texts)
	}
	if err != nil || texts[AddonOutput] == "" {
		return addon, err
	}
	if err = json.Unmarshal([]byte(texts[AddonOutput]), &addon); addon.Version > AddonVersion {
		err = errors.New("a later version of Lazuli has written them; use its lazuli command")
	}
	return addon, err
}

func find(state []byte, name string) (Cluster, error) {
	var export struct {
		Deployment struct {
			Resources []struct {
				Type    string
				Outputs json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(state, &export); err != nil {
		return Cluster{}, fmt.Errorf("read the stack's state: %w", err)
	}
	var clusters []Cluster
	var names []string
	var addons []Addon
	sets, fewest, images := map[Text][]string{}, map[string]int{}, map[string]string{}
	for _, resource := range export.Deployment.Resources {
		if strings.HasPrefix(resource.Type, AddonPrefix) {
			addon, err := readAddon(resource.Outputs)
			if err != nil {
				return Cluster{}, fmt.Errorf("read the outputs of a %s: %w", resource.Type, err)
			}
			addons = append(addons, addon)
		}
		kind, _ := strings.CutPrefix(resource.Type, TypePrefix)
		if (kind != "ControlPlane" && kind != "NodePool") || resource.Outputs == nil {
			continue
		}
		var part Cluster
		if err := json.Unmarshal(resource.Outputs, &part); err != nil {
			return Cluster{}, fmt.Errorf("read the outputs of a %s: %w", kind, err)
		}
		maps.Copy(fewest, part.FewestWorkers)
		for _, set := range part.ScaleSetNames {
			images[set] = part.Image
		}
		if sets[part.Name] = append(sets[part.Name], part.ScaleSetNames...); len(part.Members) > 0 {
			clusters, names = append(clusters, part), append(names, string(part.Name))
		}
	}
	i := slices.Index(names, name)
	switch {
	case len(names) == 0:
		return Cluster{}, errors.New("the stack has no cluster; run pulumi up, or name another with --stack")
	case name == "" && len(names) == 1:
		i = 0
	case i < 0:
		return Cluster{}, fmt.Errorf("choose one of the stack's clusters with --cluster: %s", strings.Join(names, ", "))
	}
	for _, addon := range addons {
		if len(clusters) == 1 || addon.CA == kubeconfig.AuthorityOf(string(clusters[i].Kubeconfig)) {
			clusters[i].AddonObjects = append(clusters[i].AddonObjects, addon.Objects...)
		}
	}
	clusters[i].ScaleSetNames = sets[clusters[i].Name]
	maps.DeleteFunc(fewest, func(set string, _ int) bool { return !slices.Contains(clusters[i].ScaleSetNames, set) })
	maps.DeleteFunc(images, func(_, image string) bool { return image == "" })
	if len(images) > 0 {
		clusters[i].SetImages = images
	}
	if len(fewest) > 0 {
		clusters[i].FewestWorkers = fewest
	}
	return clusters[i], nil
}

package operate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/apicall"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// Status is a cluster as Azure, its members and, if it answers, its API show it.
type Status struct {
	Cluster string `json:"cluster"`
	Nodes   []Node `json:"nodes"`
	// Etcd says of each voter whether it is up. It is empty if no control-plane node reports a quorum.
	Etcd map[string]bool `json:"etcd"`
	// API is "answers", or why the nodes' readiness is not known.
	API        string `json:"api"`
	LastBackup string `json:"lastBackup,omitempty"`
	// CertificatesExpire is when the first of the members' does, unless it is renewed.
	CertificatesExpire time.Time `json:"certificatesExpire,omitzero"`
	// NodeRelease is empty for a cluster that has never come up on one.
	NodeRelease string `json:"nodeRelease,omitempty"`
	// ImageDate is when the members' image was made, if its version tells.
	ImageDate time.Time `json:"imageDate,omitzero"`
	// NewerRelease says what this version of Lazuli offers, if that is newer.
	NewerRelease string `json:"newerRelease,omitempty"`
	// Repairs lists the workers that were replaced in the last day.
	Repairs string `json:"repairs,omitempty"`
	// UnclaimedDisks counts the disks and snapshots that are kept although the cluster does not know them.
	UnclaimedDisks int `json:"unclaimedDisks,omitempty"`
	// Rotations describes each that is under way.
	Rotations []string `json:"rotations,omitempty"`
	// Withdrawals describes each image in use that its publisher has scheduled to go.
	Withdrawals []string `json:"withdrawals,omitempty"`
	// Problems each come with a remedy.
	Problems []string `json:"problems"`
}

// Node is one machine.
type Node struct {
	Name string `json:"name"`
	// Pool is empty for a member.
	Pool string `json:"pool,omitempty"`
	// InAnotherStack says that the cluster's own stack does not have the pool. Only its version can then be judged.
	InAnotherStack bool `json:"inAnotherStack,omitempty"`
	// Machine is running, stopped or absent.
	Machine string `json:"machine"`
	// Ready is nil if the API does not answer.
	Ready *bool `json:"ready"`
	// UpToDate says that it runs the config of the last update.
	UpToDate   bool   `json:"upToDate"`
	Kubernetes string `json:"kubernetes,omitempty"`
}

var powerNames = map[health.Power]string{health.Absent: "absent", health.Stopped: "stopped", health.Running: "running"}

func power(stopped bool) health.Power {
	if stopped {
		return health.Stopped
	}
	return health.Running
}

// Status fails only if Azure cannot be asked. Without the stack's secrets it does not ask the API.
func (c Cluster) Status(ctx context.Context, withSecrets summary.Cluster) (Status, error) {
	kubeconfig := string(withSecrets.Kubeconfig)
	state, err := c.health(ctx)
	if err != nil {
		return Status{}, err
	}
	workers, err := c.workers(ctx)
	if err != nil {
		return Status{}, err
	}
	members := c.wanted.Members
	status := Status{
		Cluster:   string(c.wanted.Name),
		Etcd:      state.Voters(),
		Repairs:   state.Repairs(),
		Rotations: state.Rotations(members),
		Problems:  append(append([]string{}, state.Troubles(members)...), state.Warnings(members)...),
	}
	for _, member := range members {
		beat := state.Beats[member]
		status.Nodes = append(status.Nodes, Node{
			Name:       member,
			Machine:    powerNames[state.VMs[member]],
			Kubernetes: beat.Kubernetes,
			UpToDate:   beat.Machine == c.wanted.Machine && beat.Settings == c.wanted.Settings,
		})
		status.UnclaimedDisks = max(status.UnclaimedDisks, beat.KeptDisks)
		if status.LastBackup = max(status.LastBackup, beat.Backup); status.CertificatesExpire.IsZero() ||
			(!beat.Expires.IsZero() && beat.Expires.Before(status.CertificatesExpire)) {
			status.CertificatesExpire = beat.Expires
		}
	}
	release, err := c.describeRelease(ctx, &status, c.membersImage(ctx, state))
	if err != nil {
		return Status{}, err
	}
	c.describeImages(ctx, &status, release)
	status.Problems = append(status.Problems, c.shortSets(workers)...)
	for _, each := range workers {
		isGuest := !slices.ContainsFunc(c.wanted.ScaleSetNames, func(set string) bool { return ofOnePool(set, each.Set) })
		status.Nodes = append(status.Nodes, Node{
			Name:           each.Name,
			Pool:           each.set.Tags[naming.PoolTag],
			InAnotherStack: isGuest,
			Machine:        powerNames[power(each.Stopped)],
			UpToDate:       isGuest || slices.Contains(c.wanted.ScaleSetNames, each.Set),
		})
		for _, extension := range slices.Sorted(maps.Keys(each.FailedExtensions)) {
			// A rollout runs Windows' boot script again, which the extension does not learn of.
			if !each.Windows || extension != naming.WindowsBootExtension {
				status.Problems = append(status.Problems, fmt.Sprintf(
					"extension %s has failed on %s; mend it, or delete the worker from its scale set", extension, each.Name))
			}
		}
	}
	// The heartbeats know only the scheduled backups, but no firewall keeps them from us.
	if backups, _ := c.Backups(ctx); len(backups) > 0 {
		status.LastBackup = backups[len(backups)-1].Name
	}
	cordoned := state.Cordoned()
	if nodes, answers := status.askAPI(ctx, kubeconfig); answers {
		cordoned = strings.Join(nodes, ", ")
		damage, err := apicall.Damage(ctx, kubeconfig, withSecrets.AddonObjects)
		if status.Problems = append(status.Problems, damage...); err != nil {
			status.Problems = append(status.Problems, "whether the add-ons are whole is not known: "+err.Error())
		}
		blocking, err := apicall.BlockingPods(ctx, kubeconfig, nodes)
		if err != nil {
			status.Problems = append(status.Problems, "whether a pod blocks a drain is not known: "+err.Error())
		}
		for _, pod := range blocking {
			status.Problems = append(status.Problems,
				fmt.Sprintf("pod %s blocks the drain of %s, since its PodDisruptionBudget %s "+
					"allows no disruption; add replicas, or relax the budget", pod.Name, pod.Node, pod.Budget))
		}
	}
	if cordoned != "" {
		status.Problems = append(status.Problems, health.DescribeCordoned(cordoned))
	}
	status.judgeNodes()
	return status, nil
}

func (c Cluster) shortSets(workers []worker) (problems []string) {
	present := map[string]int{}
	for _, each := range workers {
		present[each.Set]++
	}
	for _, set := range slices.Sorted(maps.Keys(c.wanted.FewestWorkers)) {
		if fewest := c.wanted.FewestWorkers[set]; present[set] < fewest {
			problems = append(problems, health.DescribeShort(set, present[set], fewest))
		}
	}
	return problems
}

// describeRelease returns the zero Release for a cluster that has none.
func (c Cluster) describeRelease(ctx context.Context, status *Status, image string) (noderelease.Release, error) {
	history, err := noderelease.Find(pins.Platforms[0], func(container string) (map[string]string, error) {
		metadata, err := sdkSource(c).ContainerMetadata(ctx, container)
		if isNotFound(err) {
			return nil, nil
		}
		return metadata, err
	})
	if len(history) == 0 {
		return noderelease.Release{}, err
	}
	running, newest := history[0].Release, noderelease.Newest()
	status.NodeRelease = running.Name
	if dangers := running.Dangers(); dangers != "" {
		status.Problems = append(status.Problems, dangers)
	}
	status.ImageDate, _ = pins.ImageDate(image)
	if kubernetes, _ := version.Parse(status.Nodes[0].Kubernetes); running.Name != newest.Name && !running.IsLaterThan(newest) {
		status.NewerRelease = running.Offer(newest, kubernetes, image, time.Now())
	}
	return running, nil
}

func (s *Status) askAPI(ctx context.Context, kubeconfig string) (cordoned []string, answers bool) {
	if s.API = "not asked, since the stack's secrets cannot be read"; kubeconfig == "" {
		return nil, false
	}
	registered, err := apicall.Nodes(ctx, kubeconfig)
	if s.API = "answers"; err != nil {
		s.API = "does not answer this machine: " + err.Error()
		return nil, false
	}
	for i := range s.Nodes {
		node := &s.Nodes[i]
		node.Ready = new(registered[node.Name].Ready)
		node.Kubernetes = cmp.Or(registered[node.Name].Kubernetes, node.Kubernetes)
		if registered[node.Name].Cordoned {
			cordoned = append(cordoned, node.Name)
		}
		if registered[node.Name].ShortOfDisk {
			s.Problems = append(s.Problems,
				node.Name+" is short of disk space, and takes no pods; free some, or raise osDisk.sizeGB")
		}
	}
	return cordoned, true
}

func (s *Status) judgeNodes() {
	var outdated int
	var outdatedGuests []string
	for i, node := range s.Nodes {
		if !node.UpToDate {
			outdated++
		}
		if node.InAnotherStack && node.Kubernetes != "" && node.Kubernetes != s.Nodes[0].Kubernetes {
			s.Nodes[i].UpToDate, outdatedGuests = false, append(outdatedGuests, node.Pool)
		}
		switch running := node.Machine == powerNames[health.Running]; {
		case running && node.Ready != nil && !*node.Ready:
			s.Problems = append(s.Problems, fmt.Sprintf("%s is not Ready; see lazuli logs %[1]s", node.Name))
		case !running && node.Pool != "":
			s.Problems = append(s.Problems,
				fmt.Sprintf("the VM of %s is stopped; start it, or delete it from its scale set", node.Name))
		}
	}
	for _, pool := range slices.Compact(outdatedGuests) {
		s.Problems = append(s.Problems,
			"pool "+pool+" runs another version of Kubernetes than the control plane; run pulumi up on its own stack")
	}
	if outdated > 0 {
		s.Problems = append(s.Problems,
			fmt.Sprintf("%d of %d nodes are not up to date; let the update finish, or run pulumi up again", outdated,
				len(s.Nodes)))
	}
}

// ofOnePool compares the names of two scale sets without the hash that ends them.
func ofOnePool(a, b string) bool {
	return a[:strings.LastIndex(a, "-")+1] == b[:strings.LastIndex(b, "-")+1]
}

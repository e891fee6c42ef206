package monitor

import (
	"errors"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
	"github.com/lazuli-k8s/lazuli/internal/deploy/blobs"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// IsUnmade reports whether it is certain that a stack has never had a cluster. Its state only says where to look, since
// that may be older than the cluster.
func IsUnmade(checks *preflight.Checker, state engine.State) (bool, error) {
	reach, err := reachOf(state, checks.Caller.SubscriptionId)
	if err != nil || reach.mayBeInUse {
		return false, err
	}
	client, err := checks.Client()
	if err != nil {
		return false, err
	}
	for group, isWhole := range reach.groups {
		counts := func(found subscription.Resource) bool { return isWhole || reach.parts[strings.ToLower(found.ID)] }
		contents, err := client.Contents(checks.Run.Context(), group)
		if err != nil || slices.ContainsFunc(contents.Used, counts) {
			return false, err
		}
		for _, account := range contents.StorageAccounts {
			if !counts(account) {
				continue
			}
			if used, err := (Store{Group: group, Account: account.Name}).hasServed(checks); used || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// stackReach is what a stack's update could replace or strand, in lower case.
type stackReach struct {
	// groups has true for one of which everything counts, and false for one that only has some of the parts.
	groups map[string]bool
	// parts are the IDs of what Lazuli's components have made.
	parts map[string]bool
	// mayBeInUse says that the state has a member's VM, or parts for a control plane that is in another stack.
	mayBeInUse bool
}

func reachOf(state engine.State, subscriptionID string) (stackReach, error) {
	reach, hasPlane := stackReach{groups: map[string]bool{}, parts: map[string]bool{}}, false
	for urn, outputs := range state.Outputs {
		kind, isLazulis := urn.Type().String(), strings.Contains(string(urn.QualifiedType()), summary.TypePrefix)
		hasPlane = hasPlane || kind == summary.TypePrefix+"Cluster" || kind == summary.TypePrefix+"ControlPlane"
		for _, settings := range []map[string]any{outputs.Input, outputs.Output} {
			if cluster, _ := settings["name"].(string); cluster != "" && isLazulis {
				reach.groups[strings.ToLower(naming.NodesGroup(cluster))] = true
			}
		}
		isGroup := strings.HasSuffix(kind, ":ResourceGroup")
		if !strings.HasPrefix(kind, "azure-native:") || (!isLazulis && !isGroup) {
			continue
		}
		reach.mayBeInUse = reach.mayBeInUse || strings.HasSuffix(kind, ":VirtualMachine")
		id := strings.ToLower(outputs.ID)
		below, isInGroup := strings.CutPrefix(id, strings.ToLower("/subscriptions/"+subscriptionID+"/resourceGroups/"))
		if isInGroup {
			group, _, _ := strings.Cut(below, "/")
			reach.groups[group] = reach.groups[group] || isGroup
		} else if isGroup || strings.HasSuffix(kind, ":Disk") || strings.HasSuffix(kind, ":StorageAccount") {
			return reach, errors.New(urn.Name() + " is not known to be in this subscription")
		}
		if !isGroup {
			reach.parts[id] = true
		}
	}
	reach.mayBeInUse = reach.mayBeInUse || (!hasPlane && len(reach.parts) > 0)
	return reach, nil
}

// hasServed reports whether a member has written to it, or a backup has been put there.
func (s Store) hasServed(checks *preflight.Checker) (bool, error) {
	account := blobs.Open(checks.Run, s.Group, s.Account, checks.Options...)
	heartbeats, heartbeatsErr := s.Metadata(checks, layout.RecordsContainer)
	record, recordErr := account.Read(layout.RecordsContainer, layout.RecordBlob)
	backups, backupsErr := account.List(layout.BackupsContainer, "")
	return len(heartbeats)+len(record)+len(backups) > 0, errors.Join(heartbeatsErr, recordErr, backupsErr)
}

package apicall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// startPatience is how long a pod may take to become ready, on a node that has been Ready for as long.
const startPatience = 5 * time.Minute

type metadata struct {
	Name                                 string
	CreationTimestamp, DeletionTimestamp time.Time
}

type pod struct {
	Metadata metadata
	Spec     struct{ NodeName string }
	Status   struct{ Conditions conditions }
}

func (p pod) isReady() bool { return p.Status.Conditions.find("Ready").holds() }

// isStuck is false for one that may still be starting, and for one whose node is to blame.
func (p pod) isStuck(nodes map[string]Node) bool {
	node := nodes[p.Spec.NodeName]
	since := slices.MaxFunc([]time.Time{
		p.Metadata.CreationTimestamp, p.Status.Conditions.find("Ready").LastTransitionTime, node.readySince,
	}, time.Time.Compare)
	return !p.isReady() && (p.Spec.NodeName == "" || node.Ready) && time.Since(since) > startPatience
}

// checkWorkload looks at the pods of a Deployment or a DaemonSet.
func (i inspection) checkWorkload(ctx context.Context, wanted object) (string, error) {
	kind, namespace := wanted.text("kind"), wanted.text("metadata", "namespace")
	if kind != "Deployment" && kind != "DaemonSet" {
		return "", nil
	}
	var live struct {
		Spec struct {
			Replicas *int
			Selector labelSelector
			Template struct {
				Spec struct{ ServiceAccountName string }
			}
		}
		Status struct{ Conditions conditions }
	}
	if err := i.get(ctx, wanted.path(), &live); err != nil {
		return "", err
	}
	problem := func(format string, values ...any) (string, error) {
		return fmt.Sprintf("the add-ons' %s ", wanted) + fmt.Sprintf(format, values...), nil
	}
	kubectl := "kubectl -n " + namespace
	if live.Spec.Replicas != nil && *live.Spec.Replicas == 0 {
		return problem("has no replicas; run %s scale %s --replicas=1", kubectl, wanted)
	}
	if refused := live.Status.Conditions.find("ReplicaFailure"); refused.holds() &&
		time.Since(refused.LastTransitionTime) > startPatience {
		return problem("cannot make its pods; see %s describe %s", kubectl, wanted)
	}

	var account struct{ Metadata metadata }
	var list struct{ Items []pod }
	in, query := "/api/v1/namespaces/"+namespace, url.Values{"labelSelector": {live.Spec.Selector.query()}}
	if err := errors.Join(i.get(ctx, in+"/serviceaccounts/"+live.Spec.Template.Spec.ServiceAccountName, &account),
		i.get(ctx, in+"/pods?"+query.Encode(), &list)); err != nil {
		return "", err
	}
	var unready []pod
	var anyReady bool
	for _, each := range list.Items {
		switch isVoid := each.Metadata.CreationTimestamp.Before(account.Metadata.CreationTimestamp); {
		case !each.Metadata.DeletionTimestamp.IsZero():
		case isVoid && !i.restarts:
			return problem("has pods whose service account was deleted; pulumi up restarts them")
		case isVoid:
			err := call(ctx, i.kubeconfig, http.MethodDelete, in+"/pods/"+each.Metadata.Name, i.patience, new(struct{}))
			if err != nil && !errors.Is(err, errNotFound) {
				return "", err
			}
		case each.isReady():
			anyReady = true
		default:
			unready = append(unready, each)
		}
	}
	// One pod does a Deployment's work, and a DaemonSet's takes all.
	if len(unready) == 0 || (kind == "Deployment" && anyReady) {
		return "", nil
	}
	nodes, err := nodesOf(ctx, i.kubeconfig, i.patience)
	for _, each := range unready {
		if err == nil && each.isStuck(nodes) {
			return problem("does not run; see %s describe pod %s", kubectl, each.Metadata.Name)
		}
	}
	return "", err
}

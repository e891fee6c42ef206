package apicall

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
)

// BlockingPod is one that cannot be evicted.
type BlockingPod struct {
	// Name is with its namespace.
	Name, Node, Budget string
}

type labelSelector struct {
	MatchLabels      map[string]string
	MatchExpressions []struct {
		Key, Operator string
		Values        []string
	}
}

// query is the selector as the API's lists take it.
func (s labelSelector) query() string {
	var terms []string
	for key, value := range s.MatchLabels {
		terms = append(terms, key+"="+value)
	}
	for _, each := range s.MatchExpressions {
		switch each.Operator {
		case "Exists":
			terms = append(terms, each.Key)
		case "DoesNotExist":
			terms = append(terms, "!"+each.Key)
		default:
			terms = append(terms, each.Key+" "+strings.ToLower(each.Operator)+" ("+strings.Join(each.Values, ",")+")")
		}
	}
	return strings.Join(terms, ",")
}

// BlockingPods lists the running pods on these nodes whose disruption budgets have no room.
func BlockingPods(ctx context.Context, kubeconfig string, nodes []string) (blocking []BlockingPod, err error) {
	var budgets struct {
		Items []struct {
			Metadata struct{ Namespace, Name string }
			Spec     struct{ Selector *labelSelector }
			Status   struct{ DisruptionsAllowed int }
		}
	}
	if len(nodes) > 0 {
		err = get(ctx, kubeconfig, "/apis/policy/v1/poddisruptionbudgets", time.Nanosecond, &budgets)
	}
	for _, budget := range budgets.Items {
		if budget.Status.DisruptionsAllowed > 0 || budget.Spec.Selector == nil {
			continue
		}
		var pods struct {
			Items []struct {
				Metadata struct{ Name string }
				Spec     struct{ NodeName string }
			}
		}
		namespace := budget.Metadata.Namespace
		query := url.Values{"labelSelector": {budget.Spec.Selector.query()}, "fieldSelector": {"status.phase=Running"}}
		if err := get(ctx, kubeconfig, "/api/v1/namespaces/"+namespace+"/pods?"+query.Encode(), time.Nanosecond,
			&pods); err != nil {
			return nil, err
		}
		for _, pod := range pods.Items {
			if slices.Contains(nodes, pod.Spec.NodeName) {
				blocking = append(blocking,
					BlockingPod{namespace + "/" + pod.Metadata.Name, pod.Spec.NodeName, budget.Metadata.Name})
			}
		}
	}
	return blocking, err
}

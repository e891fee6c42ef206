// Package tenants keeps ordinary namespaces from the control plane's nodes, the system priorities and others' addresses.
//
// Admission policies refuse. A webhook in the agent first changes the pods that they would refuse, since many charts
// tolerate every taint or ask for a system priority. Only from 1.36 could a policy do that too.
package tenants

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const systemLabel = naming.LabelDomain + "/system"

// exemptions are the labels of the namespaces that are not ordinary. A pod network's is privileged, or it could not run.
var exemptions = []struct{ label, value string }{
	{"kubernetes.io/metadata.name", metav1.NamespaceSystem},
	{"pod-security.kubernetes.io/enforce", "privileged"},
	{systemLabel, "true"},
}

func ordinaryNamespaces() *meta.LabelSelectorApplyConfiguration {
	selector := meta.LabelSelector()
	for _, each := range exemptions {
		selector.WithMatchExpressions(
			meta.LabelSelectorRequirement().WithKey(each.label).WithOperator(metav1.LabelSelectorOpNotIn).WithValues(each.value))
	}
	return selector
}

func isOrdinary(namespaceLabels map[string]string) bool {
	for _, each := range exemptions {
		if namespaceLabels[each.label] == each.value {
			return false
		}
	}
	return true
}

// Limits are those of a member's config.
type Limits struct{ Config nodeconfig.Config }

// Objects are those that [Limits.Apply] leaves.
func (l Limits) Objects() []kube.Ref {
	return slices.Concat([]kube.Ref{kube.MutatingWebhooks.Named(webhooksName)}, l.podPolicy().Refs(), l.servicePolicy().Refs())
}

// Apply also lifts those that the config allows.
func (l Limits) Apply(ctx context.Context, client kubernetes.Interface) error {
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Apply(ctx, l.webhooks(), kube.Owned)
	return errors.Join(err, l.podPolicy().Apply(ctx, client), l.servicePolicy().Apply(ctx, client))
}

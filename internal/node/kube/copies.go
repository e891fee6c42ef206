package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Kind says where the API has objects of one kind.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Resource   string `json:"resource"`
	Namespace  string `json:"namespace,omitempty"`
}

// The kinds that the agent installs.
var (
	ConfigMap          = Kind{"v1", "configmaps", metav1.NamespaceSystem}
	Service            = Kind{"v1", "services", metav1.NamespaceSystem}
	ServiceAccount     = Kind{"v1", "serviceaccounts", metav1.NamespaceSystem}
	DaemonSet          = Kind{"apps/v1", "daemonsets", metav1.NamespaceSystem}
	Deployment         = Kind{"apps/v1", "deployments", metav1.NamespaceSystem}
	DisruptionBudget   = Kind{"policy/v1", "poddisruptionbudgets", metav1.NamespaceSystem}
	Role               = Kind{"rbac.authorization.k8s.io/v1", "roles", metav1.NamespaceSystem}
	RoleBinding        = Kind{"rbac.authorization.k8s.io/v1", "rolebindings", metav1.NamespaceSystem}
	ClusterRole        = Kind{"rbac.authorization.k8s.io/v1", "clusterroles", ""}
	ClusterRoleBinding = Kind{"rbac.authorization.k8s.io/v1", "clusterrolebindings", ""}
	ValidatingPolicy   = Kind{"admissionregistration.k8s.io/v1", "validatingadmissionpolicies", ""}
	ValidatingBinding  = Kind{"admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings", ""}
	MutatingWebhooks   = Kind{"admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", ""}
)

var publicRoleBinding = Kind{RoleBinding.APIVersion, RoleBinding.Resource, metav1.NamespacePublic}

// Corefile has CoreDNS's settings, which are the user's to edit.
var Corefile = ConfigMap.Named("coredns")

// KeyRecord has what [SettledKeys] reads.
var KeyRecord = ConfigMap.Named(keyRecord)

// Ref names an object.
type Ref struct {
	Kind
	Name string `json:"name"`
}

// Named refers to an object of this kind.
func (k Kind) Named(name string) Ref { return Ref{k, name} }

// String is as kubectl takes it.
func (r Ref) String() string { return r.Resource + "/" + r.Name }

func (k Kind) in(client dynamic.Interface) dynamic.ResourceInterface {
	return client.Resource(schema.FromAPIVersionAndKind(k.APIVersion, "").GroupVersion().WithResource(k.Resource)).
		Namespace(k.Namespace)
}

// Copy is an object as it was installed.
type Copy struct {
	Ref
	Object json.RawMessage `json:"object"`
}

// Copy reads the object, without what the API server adds to any.
func (r Ref) Copy(ctx context.Context, client dynamic.Interface) (Copy, error) {
	live, err := r.in(client).Get(ctx, r.Name, metav1.GetOptions{})
	if err != nil {
		return Copy{}, err
	}
	object := unstructured.Unstructured{Object: maps.Clone(live.Object)}
	delete(object.Object, "metadata")
	delete(object.Object, "status")
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	object.SetLabels(live.GetLabels())
	object.SetAnnotations(live.GetAnnotations())
	// With these, a later apply that leaves a field out still removes it.
	object.SetManagedFields(live.GetManagedFields())
	content, err := object.MarshalJSON()
	return Copy{r, content}, err
}

// PutBack makes the object what it was, if it is not.
func (c Copy) PutBack(ctx context.Context, client dynamic.Interface) (changed bool, err error) {
	written, err := c.write(ctx, c.in(client))
	if written == nil || err != nil {
		return false, err
	}
	if c.Kind == ServiceAccount {
		err = restartPodsOf(ctx, client, written)
	}
	return true, err
}

// write returns nil if it has changed nothing.
func (c Copy) write(ctx context.Context, objects dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
	original := &unstructured.Unstructured{}
	if err := original.UnmarshalJSON(c.Object); err != nil {
		return nil, err
	}
	asAgent := metav1.CreateOptions{FieldManager: Owned.FieldManager}
	live, err := objects.Get(ctx, c.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return objects.Create(ctx, original, asAgent)
	case err != nil:
		return nil, err
	case live.GetDeletionTimestamp() != nil:
		return nil, errors.New("a finalizer holds up its deletion")
	}
	wanted := c.keepingEdits(original.DeepCopy(), live)
	if reflect.DeepEqual(wanted.Object, live.Object) {
		return nil, nil
	}
	written, err := objects.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: Owned.FieldManager})
	if apierrors.IsInvalid(err) && differsForGood(wanted, live) {
		if err := objects.Delete(ctx, c.Name, *metav1.NewPreconditionDeleteOptions(string(live.GetUID()))); err != nil {
			return nil, err
		}
		return objects.Create(ctx, original, asAgent)
	}
	// A write changes nothing if all the difference is what the API server fills in.
	if err != nil || written.GetResourceVersion() == live.GetResourceVersion() {
		return nil, err
	}
	return written, nil
}

// restartPodsOf is for those whose tokens went with a deleted account, or that got none. It has its workload's name.
func restartPodsOf(ctx context.Context, client dynamic.Interface, account metav1.Object) (err error) {
	patch := fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`,
		naming.LabelDomain+"/account", account.GetResourceVersion())
	for _, kind := range []Kind{DaemonSet, Deployment} {
		_, patchErr := kind.in(client).Patch(ctx, account.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		err = errors.Join(err, IgnoreNotFound(patchErr))
	}
	return err
}

// differsForGood reports a difference in a field that cannot be edited. An admission policy's refusal is "invalid" too,
// and must not lead to the deletion of what could then not be made again.
func differsForGood(wanted, live *unstructured.Unstructured) bool {
	for _, path := range [][]string{{"roleRef"}, {"immutable"}, {"spec", "selector", "matchLabels"}, {"spec", "clusterIP"}} {
		was, _, _ := unstructured.NestedFieldNoCopy(wanted.Object, path...) // One that is absent is nil.
		is, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
		if !reflect.DeepEqual(was, is) {
			return true
		}
	}
	return false
}

// keepingEdits takes over from the live object what others may change.
func (c Copy) keepingEdits(wanted, live *unstructured.Unstructured) *unstructured.Unstructured {
	// kubectl rollout restart annotates the pods.
	kept := [][]string{{"metadata"}, {"status"}, {"spec", "template", "metadata", "annotations"}}
	replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas") // Other kinds have none.
	corefile, _, _ := unstructured.NestedString(live.Object, "data", "Corefile")
	switch {
	case replicas > 0:
		kept = append(kept, []string{"spec", "replicas"})
	case c.Ref == Corefile && corefile != "":
		kept = append(kept, []string{"data"})
	case c.Kind == ServiceAccount:
		kept = append(kept, []string{"imagePullSecrets"}, []string{"secrets"})
	}
	for _, path := range kept {
		unstructured.RemoveNestedField(wanted.Object, path...)
		if value, exists, _ := unstructured.NestedFieldNoCopy(live.Object, path...); exists {
			_ = unstructured.SetNestedField(wanted.Object, value, path...) // Both are of one kind, so the path fits.
		}
	}
	return wanted
}

// Package netpolicy runs kube-router on each Linux node, with all its parts off but that which enforces NetworkPolicies.
package netpolicy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const name, role, namespace = kube.PolicyEnforcer, "lazuli:network-policy", metav1.NamespaceSystem

var onLinux = map[string]string{corev1.LabelOSStable: "linux"}

// Enforcer is the DaemonSet and its rights.
type Enforcer struct {
	Client kubernetes.Interface
	Nodes  kube.Nodes
}

// Objects are those that [Enforcer.Start] makes.
func Objects() []kube.Ref {
	return []kube.Ref{
		kube.ServiceAccount.Named(name), kube.ClusterRole.Named(role), kube.ClusterRoleBinding.Named(role),
		kube.DaemonSet.Named(name),
	}
}

// Unenforced names the nodes whose enforcer is not ready, or not there.
func (e Enforcer) Unenforced(ctx context.Context) (map[string]bool, error) {
	set, err := e.Client.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || set.Status.NumberUnavailable == 0 {
		return nil, kube.IgnoreNotFound(err)
	}
	pods, podsErr := e.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=" + name})
	nodes, nodesErr := e.Nodes.List(labels.SelectorFromSet(onLinux))
	if err := errors.Join(podsErr, nodesErr); err != nil {
		return nil, err
	}
	unenforced := map[string]bool{}
	for _, node := range nodes {
		unenforced[node.Name] = true
	}
	for _, pod := range pods.Items {
		if isReady(pod) {
			delete(unenforced, pod.Spec.NodeName)
		}
	}
	return unenforced, nil
}

// Start does not wait; [Enforcer.Await] does.
func (e Enforcer) Start(ctx context.Context, image string, cluster nodeconfig.Cluster) error {
	if err := e.grantAccess(ctx); err != nil {
		return err
	}
	const healthPort = 20244
	health := func() *core.ProbeApplyConfiguration {
		return core.Probe().WithTimeoutSeconds(10).
			WithHTTPGet(core.HTTPGetAction().WithPath("/healthz").WithPort(intstr.FromInt32(healthPort)))
	}
	router := privileged("kube-router", image).
		WithArgs("--run-firewall=true", "--run-router=false", "--run-service-proxy=false", "--enable-cni=false",
			"--service-cluster-ip-range="+cluster.ServiceCIDR.String()).
		WithEnv(core.EnvVar().WithName("NODE_NAME").WithValueFrom(
			core.EnvVarSource().WithFieldRef(core.ObjectFieldSelector().WithFieldPath("spec.nodeName")))).
		// By the API's Service it would call before kube-proxy has made that, and then back off.
		WithEnv(core.EnvVar().WithName("KUBERNETES_SERVICE_HOST").WithValue(naming.APIHost(cluster.Name)),
			core.EnvVar().WithName("KUBERNETES_SERVICE_PORT").WithValue(strconv.Itoa(layout.APIPort))).
		// A new node takes no pods until this has passed.
		WithReadinessProbe(health().WithPeriodSeconds(1).WithFailureThreshold(15)).
		WithLivenessProbe(health().WithInitialDelaySeconds(60).WithFailureThreshold(6)).
		WithLifecycle(core.Lifecycle().WithPostStart(
			core.LifecycleHandler().WithExec(core.ExecAction().WithCommand("sh", "-c", markInEffect)))).
		WithVolumeMounts(core.VolumeMount().WithName(markVolume).WithMountPath(markDir))
	return e.apply(ctx, core.PodSpec().WithContainers(router).WithVolumes(core.Volume().WithName(markVolume).
		WithHostPath(core.HostPathVolumeSource().WithPath(markDir).WithType(corev1.HostPathDirectoryOrCreate))))
}

// Await returns once it runs on every node that is Ready.
func (e Enforcer) Await(ctx context.Context) error {
	return retry.Poll(ctx, 10*time.Minute, func() error { return e.checkRunning(ctx) })
}

// Stop takes its rules off the nodes too. Left there, they would go on blocking whichever pods get those addresses.
func (e Enforcer) Stop(ctx context.Context) error {
	sets := e.Client.AppsV1().DaemonSets(namespace)
	running, err := sets.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		const removeRules = `set -o pipefail
iptables-save -t filter | grep -vE 'KUBE-(ROUTER|POD-FW|NWPLCY)' | iptables-restore --wait`
		image := running.Spec.Template.Spec.Containers[0].Image
		err = e.apply(ctx, core.PodSpec().
			WithInitContainers(privileged("remove-rules", image).WithCommand("sh", "-c", removeRules)).
			WithContainers(core.Container().WithName("done").WithImage(image).WithCommand("sleep", "86400")))
		if err == nil {
			err = e.Await(ctx)
		}
	}
	if err := kube.IgnoreNotFound(err); err != nil {
		return err
	}
	var now metav1.DeleteOptions
	return errors.Join(
		kube.IgnoreNotFound(sets.Delete(ctx, name, now)),
		kube.IgnoreNotFound(e.Client.RbacV1().ClusterRoleBindings().Delete(ctx, role, now)),
		kube.IgnoreNotFound(e.Client.RbacV1().ClusterRoles().Delete(ctx, role, now)),
		kube.IgnoreNotFound(e.Client.CoreV1().ServiceAccounts(namespace).Delete(ctx, name, now)),
	)
}

func (e Enforcer) grantAccess(ctx context.Context) error {
	reading := func(group string, resources ...string) *rbac.PolicyRuleApplyConfiguration {
		return rbac.PolicyRule().WithAPIGroups(group).WithResources(resources...).WithVerbs("get", "list", "watch")
	}
	_, accountErr := e.Client.CoreV1().ServiceAccounts(namespace).Apply(ctx, core.ServiceAccount(name, namespace), kube.Owned)
	_, roleErr := e.Client.RbacV1().ClusterRoles().Apply(ctx, rbac.ClusterRole(role).WithRules(
		reading("", "endpoints", "namespaces", "nodes", "pods", "services"),
		reading("discovery.k8s.io", "endpointslices"),
		reading("networking.k8s.io", "networkpolicies"),
	), kube.Owned)
	_, bindingErr := e.Client.RbacV1().ClusterRoleBindings().Apply(ctx, rbac.ClusterRoleBinding(role).
		WithRoleRef(rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(role)).
		WithSubjects(rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(namespace).WithName(name)), kube.Owned)
	return errors.Join(accountErr, roleErr, bindingErr)
}

func privileged(container, image string) *core.ContainerApplyConfiguration {
	return core.Container().WithName(container).WithImage(image).
		WithSecurityContext(core.SecurityContext().WithPrivileged(true)).
		WithResources(core.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("25m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		})).
		WithVolumeMounts(core.VolumeMount().WithName("lock").WithMountPath(iptablesLock))
}

const iptablesLock = "/run/xtables.lock"

func (e Enforcer) apply(ctx context.Context, pod *core.PodSpecApplyConfiguration) error {
	own := map[string]string{"k8s-app": name}
	pod.WithServiceAccountName(name).WithPriorityClassName("system-node-critical").WithHostNetwork(true).
		WithNodeSelector(onLinux).WithTolerations(core.Toleration().WithOperator(corev1.TolerationOpExists)).
		WithTerminationGracePeriodSeconds(5).
		WithVolumes(core.Volume().WithName("lock").WithHostPath(
			core.HostPathVolumeSource().WithPath(iptablesLock).WithType(corev1.HostPathFileOrCreate)))
	// The rules stay in the kernel while a pod restarts.
	strategy := apps.DaemonSetUpdateStrategy().WithRollingUpdate(
		apps.RollingUpdateDaemonSet().WithMaxUnavailable(intstr.FromString("50%")))
	_, err := e.Client.AppsV1().DaemonSets(namespace).Apply(ctx, apps.DaemonSet(name, namespace).WithSpec(apps.DaemonSetSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(own)).WithUpdateStrategy(strategy).
		WithTemplate(core.PodTemplateSpec().WithLabels(own).WithSpec(pod))), kube.Owned)
	return err
}

// checkRunning passes over nodes that are down, so that the update which would repair them can go on.
func (e Enforcer) checkRunning(ctx context.Context) error {
	set, setErr := e.Client.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	nodes, nodesErr := e.Nodes.List(labels.SelectorFromSet(onLinux))
	if err := errors.Join(setErr, nodesErr); err != nil {
		return err
	}
	var wanted int32
	for _, node := range nodes {
		if kube.Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue {
			wanted++
		}
	}
	if done := min(set.Status.UpdatedNumberScheduled, set.Status.NumberReady); set.Status.ObservedGeneration < set.Generation ||
		done < wanted {
		return fmt.Errorf("it runs on %d of %d nodes; see kubectl -n %s describe pods -l k8s-app=%s",
			done, wanted, namespace, name)
	}
	return nil
}

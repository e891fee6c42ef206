package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/netpolicy"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/node/tenants"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const settledBlob, settledVersion = "settled.json", 1

// settled is what the last settle has left in the cluster. It is in the state store, where no restore rewinds it.
type settled struct {
	Version int `json:"version"`
	// Config is the fingerprint of that settle's, and Begun that of the last that any task has brought to the cluster.
	Config  string      `json:"config"`
	Begun   string      `json:"begun"`
	Objects []kube.Copy `json:"objects"`
}

// settledRecord is a member's hold on that.
type settledRecord struct {
	store stateStore
	url   string
	// config is the fingerprint of the member's.
	config string
}

func (n node) settledRecord() settledRecord {
	// A rollback keeps the newer of these two, and no object follows from either.
	config, own := n.config, *n.config.ControlPlane
	own.Machine, own.PKIURL, config.ControlPlane = "", "", &own
	content, _ := json.Marshal(config) // It was read from JSON.
	return settledRecord{store: n.store, url: own.RecordsURL + "/" + settledBlob, config: digest.Of(content)}
}

// read finds one that is missing, damaged or of another format empty. The next settle writes it anew.
func (r settledRecord) read(ctx context.Context) (record settled, etag string, err error) {
	content, etag, err := r.store.Read(ctx, r.url)
	if errors.Is(err, azure.ErrNoBlob) {
		err = nil
	}
	if json.Unmarshal(content, &record) != nil || record.Version != settledVersion {
		record = settled{}
	}
	return record, etag, err
}

func (r settledRecord) edit(ctx context.Context, change func(*settled) (changed bool)) error {
	return retry.Poll(ctx, time.Minute, func() error {
		record, etag, err := r.read(ctx)
		if err != nil || !change(&record) {
			return err
		}
		content, err := json.Marshal(record)
		if err != nil {
			return err
		}
		return r.store.Write(ctx, r.url, content, etag)
	})
}

// announce comes before a task's first change to an object, which a member on the former config would otherwise undo.
func (r settledRecord) announce(ctx context.Context) error {
	return r.edit(ctx, func(record *settled) bool {
		changed := record.Version != 0 && record.Begun != r.config
		record.Begun = r.config
		return changed
	})
}

func (c *cluster) recordObjects(ctx context.Context, n node) error {
	client, err := c.connectObjects(layout.AgentKubeconfig)
	if err != nil {
		return err
	}
	var copies []kube.Copy
	for _, ref := range installedObjects(n.config) {
		err := retry.Poll(ctx, 30*time.Second, func() error {
			object, err := ref.Copy(ctx, client)
			if err == nil {
				copies = append(copies, object)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	own := n.settledRecord()
	return own.edit(ctx, func(record *settled) bool {
		*record = settled{Version: settledVersion, Config: own.config, Begun: own.config, Objects: copies}
		return true
	})
}

// installedObjects lists what apply and settle make, each before those that need it.
func installedObjects(config nodeconfig.Config) []kube.Ref {
	const configReaders = "kubeadm:nodes-kubeadm-config"
	byKubeadm := []kube.Ref{
		kube.ClusterRoleBinding.Named("kubeadm:cluster-admins"),
		kube.ConfigMap.Named("kubeadm-config"), kube.Role.Named(configReaders), kube.RoleBinding.Named(configReaders),

		kube.ServiceAccount.Named("kube-proxy"), kube.ClusterRoleBinding.Named("kubeadm:node-proxier"),
		kube.Role.Named("kube-proxy"), kube.RoleBinding.Named("kube-proxy"),
		kube.ConfigMap.Named("kube-proxy"), kube.DaemonSet.Named("kube-proxy"),

		kube.ServiceAccount.Named("coredns"), kube.ClusterRole.Named("system:coredns"),
		kube.ClusterRoleBinding.Named("system:coredns"), kube.Corefile, kube.Deployment.Named("coredns"),
		kube.Service.Named("kube-dns"),
	}
	refs := slices.Concat(byKubeadm, kube.AccessObjects(), kube.PoolLabelPolicy().Refs(),
		tenants.Limits{Config: config}.Objects(), []kube.Ref{kube.ConfigMap.Named(naming.IdentityConfigMap)})
	if len(config.ControlPlane.Members) > 1 {
		refs = append(refs, kube.DisruptionBudget.Named(dnsBudget))
	}
	if config.ControlPlane.WorkloadIdentity {
		refs = append(refs, kube.PodIdentity{APIVersion: render.MutatingPolicyAPI(config)}.Objects()...)
	}
	if config.ControlPlane.PolicyImage != "" {
		refs = append(refs, netpolicy.Objects()...)
	}
	return refs
}

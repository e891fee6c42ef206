package volumes

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

const (
	// attacherLease is the one that the driver's attacher must hold in order to attach or detach.
	attacherLease = "external-attacher-leader-disk-csi-azure-com"
	// restoreHolder holds it from a restore until no disk is mounted where the restored pods do not want it.
	restoreHolder = "lazuli-restore"
	// restoredAnnotation is on that Lease until an update has seen the restored pods get their volumes.
	restoredAnnotation = naming.LabelDomain + "/restored"
)

// Restored is etcd's data between a restore and the first start of an API server on it.
type Restored struct {
	Keys clientv3.KV
	// Prefix starts Kubernetes' keys.
	Prefix string
	// SetsID starts the provider ID of every worker.
	SetsID string
	// Workers are those that Azure has now.
	Workers []azure.Machine
	// RunScript runs a shell script on a worker.
	RunScript func(ctx context.Context, worker azure.Machine, script string) (string, error)
}

// ForgetAttachments takes out all that says where a volume is attached, so that Kubernetes asks the drivers again. A
// kubelet would otherwise mount whichever disk has the remembered LUN by now. It can be run again.
func (r Restored) ForgetAttachments(ctx context.Context) error {
	if err := r.pauseAttacher(ctx); err != nil {
		return err
	}
	if _, err := r.Keys.Delete(ctx, r.Prefix+"/volumeattachments/", clientv3.WithPrefix()); err != nil {
		return err
	}
	unknown, err := r.correctNodes(ctx)
	if err != nil {
		return err
	}
	var group sync.WaitGroup
	for _, worker := range unknown {
		if len(worker.Volumes) > 0 && !worker.Windows {
			group.Go(func() { r.unmountAll(ctx, worker) })
		}
	}
	group.Wait()
	return nil
}

// pauseAttacher is needed because the driver takes a disk from the worker that has it, mounted or not, when another asks.
func (r Restored) pauseAttacher(ctx context.Context) error {
	return r.put(ctx, r.Prefix+"/leases/"+metav1.NamespaceSystem+"/"+attacherLease, &coordinationv1.Lease{
		TypeMeta: metav1.TypeMeta{APIVersion: coordinationv1.SchemeGroupVersion.String(), Kind: "Lease"},
		ObjectMeta: metav1.ObjectMeta{
			Name:              attacherLease,
			Namespace:         metav1.NamespaceSystem,
			UID:               uuid.NewUUID(),
			CreationTimestamp: metav1.Now(),
			Annotations:       map[string]string{restoredAnnotation: "true"},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(restoreHolder),
			LeaseDurationSeconds: new(int32(time.Hour / time.Second)),
			RenewTime:            new(metav1.NowMicro()),
		},
	})
}

// correctNodes also deletes those of workers that are gone, for which volumes would wait six minutes. It returns the
// workers that have none.
func (r Restored) correctNodes(ctx context.Context) (unknown map[string]azure.Machine, err error) {
	unknown = map[string]azure.Machine{}
	for _, worker := range r.Workers {
		unknown[worker.Name] = worker
	}
	stored, err := r.Keys.Get(ctx, r.Prefix+"/minions/", clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	for _, entry := range stored.Kvs {
		node := &corev1.Node{}
		_, kind, err := scheme.Codecs.UniversalDeserializer().Decode(entry.Value, nil, node)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", entry.Key, err)
		}
		node.SetGroupVersionKind(*kind)
		_, exists := unknown[node.Name]
		delete(unknown, node.Name)
		switch {
		case !exists && strings.HasPrefix(strings.ToLower(node.Spec.ProviderID), strings.ToLower(r.SetsID)):
			slog.Info("deleting the Node of a worker that is gone", "node", node.Name)
			_, err = r.Keys.Delete(ctx, string(entry.Key))
		case len(node.Status.VolumesAttached) > 0:
			node.Status.VolumesAttached = nil
			err = r.put(ctx, string(entry.Key), node)
		}
		if err != nil {
			return nil, err
		}
	}
	return unknown, nil
}

func (r Restored) put(ctx context.Context, key string, object runtime.Object) error {
	content, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object)
	if err == nil {
		_, err = r.Keys.Put(ctx, key, string(content))
	}
	return err
}

// unmountScript stops the kubelet, which the worker's agent then starts again. With no API it has no pods to restart. The
// slice itself must stay, or no kubelet could start.
const unmountScript = `systemctl stop kubelet
for signal in TERM KILL; do
	systemctl kill --signal=$signal kubepods.slice
	for second in $(seq 30); do
		systemctl list-units --state=running --no-legend 'cri-containerd-*.scope' | grep -q . || break
		sleep 1
	done
done
findmnt --raw --noheadings --output TARGET | grep '^/var/lib/kubelet/.*kubernetes.io[~/]csi/' | sort -r | xargs -r umount`

// unmountAll is for a worker that the backup does not know, and so has no pods for. Its kubelet could not unmount their
// volumes, since the driver's own pod there ends with them.
func (r Restored) unmountAll(ctx context.Context, worker azure.Machine) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	// A worker that is stopped or broken must not hold up a restore.
	output, err := r.RunScript(ctx, worker, unmountScript)
	slog.Info("ended the pods of a worker that the backup does not know", "node", worker.Name, "output", output, "error", err)
}

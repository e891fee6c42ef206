package agent

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// objectKeeper puts back what the last settle has left in the cluster, while its member leads etcd. That lead, unlike
// the agents' own, takes no rights in the API, which may be what is gone.
type objectKeeper struct {
	node
	members etcdCluster
	api     kubernetes.Interface
	faults  *faults

	client dynamic.Interface
}

func (k *objectKeeper) runOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// What is wrong with the member is reported as that.
	if !k.members.Leads(ctx) || k.checkPod(ctx, apiServer) != nil {
		k.faults.observe()
		return nil
	}
	own := k.settledRecord()
	record, _, err := own.read(ctx)
	if err != nil {
		return err
	}
	if record.Config != own.config || record.Begun != own.config {
		unsettled := faultOf(layout.RecordsContainer+"/"+settledBlob,
			"is missing, or an update has not finished, so nothing is put back in the cluster")
		unsettled.patience = 10 * time.Minute
		k.faults.observe(unsettled)
		return nil
	}
	if k.client == nil {
		client, err := k.connectObjects(layout.AgentKubeconfig)
		if err != nil {
			return err
		}
		k.client = client
	}
	var found []fault
	for _, object := range record.Objects {
		if changed, err := k.putBack(ctx, object); changed || err != nil {
			found = append(found, damaged(object.String(), err))
		}
	}
	k.faults.observe(append(found, k.checkKeyRecord(ctx)...)...)
	return nil
}

// checkKeyRecord puts nothing back, since only a settle can make true what that record says.
func (k *objectKeeper) checkKeyRecord(ctx context.Context) []fault {
	keys := k.config.ControlPlane.Keys
	if keys == (nodeconfig.Keys{}) {
		return nil
	}
	if recorded, _ := kube.SettledKeys(ctx, k.api); recorded == keys { // One that cannot be read has none.
		return nil
	}
	return []fault{faultOf(kube.KeyRecord.String(), "is gone or changed")}
}

func (k *objectKeeper) putBack(ctx context.Context, object kube.Copy) (changed bool, err error) {
	if changed, err = object.PutBack(ctx, k.client); !apierrors.IsForbidden(err) {
		return changed, err
	}
	// The binding that gives the agent its rights is among the objects. This user needs none.
	client, err := k.connectObjects(kubeconfigOf("super-admin"))
	if err != nil {
		return false, err
	}
	return object.PutBack(ctx, client)
}

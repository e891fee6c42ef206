package components

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// poolRemovals drains a pool whose call of [NewNodePool] has been taken out of the program.
//
// Such a pool has a blob with the rollout that empties it, which Pulumi deletes before the pool's scale sets. A hook on
// that deletion carries the rollout out.
type poolRemovals struct {
	host *poolHost
	// ownerPrefix and a pool's name make the owner of its rollouts.
	ownerPrefix string
	hooks       pulumi.ResourceOption

	// mutex also has the pools take turns, as gates on one VM must.
	mutex sync.Mutex
	// leases has the function that ends each, by its pool.
	leases map[string]func() error
	// kept are the pools that the program still has.
	kept []string
}

const removedPoolKey = "pool"

// watchOwnRemovals is for pools in the cluster's stack. With a delete hook, Pulumi would refuse a plain destroy of that
// stack. So while the program runs it leases the blobs of pools that it has not registered, and drains when a deletion
// fails on one.
func watchOwnRemovals(ctx *pulumi.Context, host *poolHost) (*poolRemovals, error) {
	r := &poolRemovals{host: host, ownerPrefix: "pool-", hooks: pulumi.Composite(), leases: map[string]func() error{}}
	if engine.IsOffline(ctx) {
		return r, nil
	}
	pools, err := host.preflight.monitor.Pools()
	if err != nil {
		return nil, err
	}
	pools = slices.DeleteFunc(pools, func(pool string) bool {
		_, isGrouped := host.preflight.grouped[pool]
		return isGrouped
	})
	if ctx.DryRun() {
		r.warnAtEnd(ctx, pools)
		return r, nil
	}
	for _, pool := range pools {
		if err := r.lease(pool); err != nil {
			// An update must still be able to mend the state store's firewall.
			warning := fmt.Sprintf("if this update removes the pool %s, it does not drain it: %v", pool, err)
			if err := host.preflight.checks.Warn(warning); err != nil {
				return nil, err
			}
		}
	}
	if slices.ContainsFunc(pools, func(pool string) bool { return r.leases[pool] != nil }) {
		host.preflight.checks.KeepToken()
	}
	name := host.gates.hookName("drain a removed pool")
	hook, err := ctx.RegisterErrorHook(name, func(args *pulumi.ErrorHookArgs) (bool, error) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		pool, url := removedPool(args.OldOutputs)
		if r.leases[pool] == nil {
			return false, nil
		}
		if err := errors.Join(r.drain(ctx, pool, url), r.endLease(pool)); err != nil {
			// The engine shows only the error of the deletion.
			return false, ctx.Log.Error(err.Error(), &pulumi.LogArgs{Resource: host.preflight.checks.Parent})
		}
		return true, nil
	})
	r.hooks = pulumi.ResourceHooks(&pulumi.ResourceHookBinding{OnError: []*pulumi.ErrorHook{hook}})
	return r, err
}

// warnAtEnd is for a preview, in which no deletion fails.
func (r *poolRemovals) warnAtEnd(ctx *pulumi.Context, pools []string) {
	if len(pools) == 0 {
		return
	}
	engine.AtEnd(ctx, r.host.gates.hookName("warn of removed pools"), func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		for _, pool := range pools {
			if err := r.warnIfRemoved(pool); err != nil {
				warning := fmt.Sprintf("whether this update removes the pool %s is not known: %v", pool, err)
				_ = r.host.preflight.checks.Warn(warning) // Nothing can fail the preview any more.
			}
		}
	})
}

func (r *poolRemovals) warnIfRemoved(pool string) error {
	name, err := r.blobName(pool)
	if err != nil || slices.Contains(r.kept, pool) {
		return err
	}
	// A pool of a group or of another stack has no such blob.
	if content, err := r.host.preflight.monitor.ReadBlob(nodesContainer, name); content == nil {
		return err
	}
	_, err = r.warnOfDrain(pool)
	return err
}

// watchGuestRemovals is for pools in another stack, where a destroy leaves the cluster running and so must drain too.
func watchGuestRemovals(ctx *pulumi.Context, host *poolHost) (*poolRemovals, error) {
	r := &poolRemovals{host: host, ownerPrefix: "guest-", hooks: pulumi.Composite()}
	if engine.IsOffline(ctx) {
		return r, nil
	}
	host.preflight.checks.KeepToken()
	hook, err := ctx.RegisterResourceHook(host.gates.hookName("drain a guest pool"), func(args *pulumi.ResourceHookArgs) error {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		pool, url := removedPool(args.OldOutputs)
		return r.drain(ctx, pool, url)
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	r.hooks = pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeDelete: []*pulumi.ResourceHook{hook}})
	return r, err
}

func removedPool(blob resource.PropertyMap) (pool, rolloutURL string) {
	text := func(path ...any) string {
		found, _ := resource.PropertyPath(path).Get(resource.NewProperty(blob))
		for found.IsSecret() {
			found = found.SecretValue().Element
		}
		value, _ := found.V.(string)
		return value
	}
	return text("metadata", removedPoolKey), text("url")
}

func (r *poolRemovals) emptyRollout(pool string) (string, error) {
	return encode(nodeconfig.Rollout{Owner: r.ownerPrefix + pool, Sets: []nodeconfig.WantedSet{}})
}

func (r *poolRemovals) blobName(pool string) (string, error) {
	content, err := r.emptyRollout(pool)
	return nodeconfig.FileName([]byte(content)), err
}

func (r *poolRemovals) lease(pool string) error {
	name, err := r.blobName(pool)
	if err == nil {
		r.leases[pool], err = r.host.preflight.monitor.LeaseBlob(nodesContainer, name)
	}
	return err
}

func (r *poolRemovals) endLease(pool string) error {
	end := r.leases[pool]
	if delete(r.leases, pool); end == nil {
		return nil
	}
	return end()
}

// register says that the program still has a pool.
func (r *poolRemovals) register(ctx *pulumi.Context, name string, pool *NodePool) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.kept = append(r.kept, pool.name)
	content, err := r.emptyRollout(pool.name)
	if err := errors.Join(err, r.endLease(pool.name)); err != nil {
		return err
	}
	var sets []pulumi.Resource
	for _, set := range pool.sets {
		sets = append(sets, set.VirtualMachineScaleSet)
	}
	args := r.host.nodes.documentArgs(pulumi.String(content).ToStringOutput())
	args.Metadata = pulumi.StringMap{removedPoolKey: pulumi.String(pool.name)}
	_, err = storage.NewBlob(ctx, name+"-drain-on-removal", args, pulumi.Parent(pool), pulumi.DependsOn(sets), r.hooks)
	return err
}

func (r *poolRemovals) warnOfDrain(pool string) (needsDrain bool, err error) {
	watch := r.host.preflight.monitor
	workers, err := watch.CountWorkers(pool)
	if err != nil || workers == 0 || !watch.HasVMs() {
		return false, err
	}
	return true, r.host.preflight.checks.Warn(fmt.Sprintf(
		"this update drains and removes the pool %s, so the pods of its %d workers must fit on other nodes", pool, workers))
}

func (r *poolRemovals) drain(ctx *pulumi.Context, pool, rolloutURL string) error {
	if pool == "" || rolloutURL == "" {
		return errors.New("the stack's state does not say which pool to drain; put the pool back, and run pulumi up --refresh")
	}
	if needsDrain, err := r.warnOfDrain(pool); err != nil || !needsDrain || ctx.DryRun() {
		return err
	}
	if err := r.host.gates.runNow(ctx, rolloutCommand(r.ownerPrefix+pool), bootscript.Roll, rolloutURL); err != nil {
		return fmt.Errorf("pool %s is not drained, so it stays; to do without a drain, scale its scale sets to 0 in Azure\n%w",
			pool, err)
	}
	return nil
}

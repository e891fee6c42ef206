package components

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

// restoredIn has the cluster that has taken a backup which names no cluster, by the context of the program's run.
var restoredIn sync.Map

// backupToRestore prefers the one in the stack's config, so that the same command restores the cluster of any program.
func backupToRestore(ctx *pulumi.Context, settings spec.Cluster) (none spec.RestoreFrom, _ error) {
	var config struct {
		Name string
		Etcd struct {
			RestoreFrom spec.RestoreFrom `yaml:"restoreFrom"`
		}
	}
	text, _ := ctx.GetConfig(stackfile.ClusterKey)
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return none, spec.Problems{{Path: stackfile.ClusterKey, Remedy: "correct the stack's config: " + err.Error()}}
	}
	wanted := config.Etcd.RestoreFrom
	switch {
	case wanted.Backup == "":
		return settings.Etcd.RestoreFrom, nil
	case config.Name != "" && config.Name != settings.Name && wanted != settings.Etcd.RestoreFrom:
		return settings.Etcd.RestoreFrom, ctx.Log.Warn("the backup in the stack's config is for the cluster "+config.Name+
			", so "+settings.Name+" is not restored from it", nil)
	}
	if first, _ := restoredIn.LoadOrStore(ctx.Context(), settings.Name); first != settings.Name {
		return none, spec.Problems{{
			Path:   stackfile.ClusterKey + ".name",
			Remedy: "the stack has several clusters; set this to the name of the one to restore from " + wanted.Backup,
		}}
	}
	_, err := spec.Etcd{RestoreFrom: wanted}.Resolve()
	return wanted, err
}

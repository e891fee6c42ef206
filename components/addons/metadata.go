package addons

import (
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

const systemNamespace = "kube-system"

// takingOver annotates an object so that Pulumi takes it over if it exists. Objects outlive the
// machines on the etcd disks, while the stack forgets them with the machines.
func takingOver(annotations pulumi.StringMap) pulumi.StringMap {
	annotations["pulumi.com/patchForce"] = pulumi.String("true")
	return annotations
}

func named(name string) metav1.ObjectMetaArgs {
	return metav1.ObjectMetaArgs{Name: pulumi.String(name), Annotations: takingOver(pulumi.StringMap{})}
}

func inSystemNamespace(name string) metav1.ObjectMetaArgs {
	metadata := named(name)
	metadata.Namespace = pulumi.String(systemNamespace)
	return metadata
}

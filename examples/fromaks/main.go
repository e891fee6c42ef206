// Command fromaks has what a team that comes from AKS expects: workload identity, a private registry, network policy and
// tuned nodes. Given a proxy and a CA, it uses those too.
package main

import (
	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

const blobDataReader = "/providers/Microsoft.Authorization/roleDefinitions/2a2b9908-6ea1-4ae2-8e65-a410df84e7d1"

func settings(ctx *pulumi.Context) spec.Cluster {
	cluster := spec.Cluster{
		KubernetesVersion: "1.37.3",
		Protect:           new(false),
		API:               spec.API{AllowedCIDRs: []string{config.Require(ctx, "allowedCIDR")}},
		ControlPlane:      spec.ControlPlane{Count: 1},
		Network:           spec.Network{Policy: true},
		Proxy:             spec.Proxy{URL: config.Get(ctx, "proxy")},
		WorkloadIdentity: spec.WorkloadIdentity{
			Enabled:    true,
			Identities: map[string]spec.Subject{"shop": {Namespace: "default", ServiceAccount: "shop"}},
		},
		ContainerRegistryIDs: []string{config.Require(ctx, "registryId")},
		NodePools: map[string]spec.NodePool{"general": {
			Count:   new(1),
			Kubelet: spec.Kubelet{Config: spec.Values{"podPidsLimit": 4096}},
			Sysctls: map[string]string{"net.core.somaxconn": "8192"},
		}},
	}
	if ca := config.Get(ctx, "trustedCA"); ca != "" {
		cluster.TrustedCAs = []string{ca}
	}
	return cluster
}

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		cluster, err := components.NewCluster(ctx, "fromaks", &components.ClusterArgs{Spec: settings(ctx)})
		if err != nil {
			return err
		}
		shop := cluster.ControlPlane.WorkloadIdentities["shop"]
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		ctx.Export("shopClientId", shop.ClientID)

		// The service account shop may read the blobs in a group, an account or a container.
		_, err = authorization.NewRoleAssignment(ctx, "shop-reads", &authorization.RoleAssignmentArgs{
			PrincipalId:      shop.PrincipalID,
			PrincipalType:    pulumi.String("ServicePrincipal"),
			RoleDefinitionId: pulumi.String(blobDataReader),
			Scope:            pulumi.String(config.Require(ctx, "storageScope")),
		})
		if err != nil {
			return err
		}

		// An identity that the workload had on AKS keeps its roles and its client ID.
		_, err = components.NewFederation(ctx, "billing", &components.FederationArgs{
			ControlPlane: cluster.ControlPlane,
			IdentityID:   pulumi.String(config.Require(ctx, "identityId")),
			Subject:      spec.Subject{Namespace: "default", ServiceAccount: "billing"},
		})
		return err
	})
}

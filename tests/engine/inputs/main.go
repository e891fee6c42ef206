// Command inputs gives a cluster the values in its config as the outputs of other resources.
package main

import (
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		settings, err := spec.Parse([]byte(config.Require(ctx, "cluster")))
		if err != nil {
			return err
		}
		// Any resource will do whose ID a first preview does not know.
		source, err := tls.NewPrivateKey(ctx, "source", &tls.PrivateKeyArgs{Algorithm: pulumi.String("RSA")})
		if err != nil {
			return err
		}
		late := func(key string) pulumi.StringOutput {
			return source.ID().ApplyT(func(pulumi.ID) string { return config.Require(ctx, key) }).(pulumi.StringOutput)
		}
		list := func(key string) pulumi.StringArray { return pulumi.StringArray{late(key)} }
		_, err = components.NewCluster(ctx, "inputs", &components.ClusterArgs{Spec: settings, Inputs: components.Inputs{
			ControlPlaneSubnetID:       late("memberSubnet"),
			NodeSubnetID:               late("nodeSubnet"),
			RouteTableID:               late("routeTable"),
			DiskEncryptionSetID:        late("encryptionSet"),
			ControlPlaneImage:          late("image"),
			DNS:                        []components.DNSRecordInputs{{ZoneID: late("zone")}},
			APIAllowedCIDRs:            list("apiRange"),
			SSHAllowedCIDRs:            list("sshRange"),
			StateStoreAllowedCIDRs:     list("storeRange"),
			StateStoreAllowedSubnetIDs: list("storeSubnet"),
			ContainerRegistryIDs:       list("registry"),
			NodePools: map[string]components.NodePoolInputs{"general": {
				SubnetID:             late("poolSubnet"),
				Image:                late("poolImage"),
				KeyVaultCertificates: []components.VaultCertificatesInputs{{VaultID: late("vault"), URLs: list("certificate")}},
			}},
		}})
		return err
	})
}

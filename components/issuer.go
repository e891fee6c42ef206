package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/oidc"
)

const issuerContainer = "oidc"

func (s planeScope) issuerAccount() string {
	return naming.StorageAccount(s.subscriptionID, naming.MainGroup(s.args.Common.Name), "the tokens' issuer")
}

// issuerURL is known before the account exists, so that members can trust it ahead of time.
func (s planeScope) issuerURL() string {
	return "https://" + s.issuerAccount() + ".blob.core.windows.net/" + issuerContainer + "/"
}

// publishIssuer makes an account in which anyone may read two blobs, and list none. It returns the issuer's URL.
func publishIssuer(ctx *pulumi.Context, s planeScope, tokenKeys pulumi.StringOutput) (url pulumi.StringOutput, err error) {
	name, at, sku := s.name+"-issuer", s.args.Placement, "Standard_LRS"
	if len(s.args.Spec.Zones) > 0 {
		sku = "Standard_ZRS"
	}
	account, err := storage.NewStorageAccount(ctx, name, &storage.StorageAccountArgs{
		ResourceGroupName:      at.ResourceGroupName,
		Location:               at.Location,
		Tags:                   at.tags(),
		AccountName:            pulumi.String(s.issuerAccount()),
		Kind:                   pulumi.String("StorageV2"),
		Sku:                    storage.SkuArgs{Name: pulumi.String(sku)},
		AllowBlobPublicAccess:  pulumi.Bool(true),
		EnableHttpsTrafficOnly: pulumi.Bool(true),
		MinimumTlsVersion:      pulumi.String("TLS1_2"),
		AllowSharedKeyAccess:   pulumi.Bool(true), // The provider writes blobs in no other way.
	}, s.parent)
	if err != nil {
		return url, err
	}
	container, err := storage.NewBlobContainer(ctx, name, &storage.BlobContainerArgs{
		ResourceGroupName: at.ResourceGroupName,
		AccountName:       account.Name,
		ContainerName:     pulumi.String(issuerContainer),
		PublicAccess:      storage.PublicAccessBlob,
	}, s.parent)
	if err != nil {
		return url, err
	}
	keys := engine.Unknown() // Mocks make no real key.
	if !engine.IsOffline(ctx) {
		keys = mapString(tokenKeys, oidc.Keys)
	}
	url = pulumi.String(s.issuerURL()).ToStringOutput()
	for _, document := range []struct {
		name, path string
		content    pulumi.StringInput
	}{
		{"discovery", oidc.DiscoveryPath, pulumi.String(oidc.Discovery(s.issuerURL()))},
		{"keys", layout.IssuerKeysPath, keys},
	} {
		blob, err := newBlob(ctx, name+"-"+document.name, &storage.BlobArgs{
			ResourceGroupName: at.ResourceGroupName,
			AccountName:       account.Name,
			ContainerName:     container.Name,
			BlobName:          pulumi.String(document.path),
			ContentType:       pulumi.String("application/json"),
			Source:            document.content.ToStringOutput().ApplyT(pulumi.NewStringAsset).(pulumi.AssetOutput),
		}, s.parent)
		if err != nil {
			return url, err
		}
		url = after(url, blob)
	}
	return url, nil
}

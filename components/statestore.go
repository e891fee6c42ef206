package components

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// StateStoreArgs configures a [StateStore].
type StateStoreArgs struct {
	// Spec says who passes the firewall.
	Spec spec.StateStore
	// SubnetIDs may pass the firewall beside those that Spec lists, and close it by themselves. Give it every subnet
	// with nodes.
	SubnetIDs pulumi.StringArray
	// Placement is required.
	Placement Placement
	// Protect keeps the account and its containers from being deleted. Default: true.
	Protect *bool
	// ZoneRedundant keeps copies in three zones, in a region that has them. It cannot be changed later.
	ZoneRedundant bool
}

// StateStore is one cluster's private storage account, with versioning and soft delete.
type StateStore struct {
	pulumi.ResourceState

	// AccountName is the storage account's, for containers of your own.
	AccountName pulumi.StringOutput

	name  string
	group pulumi.StringInput
	// nodes holds the agent and the configs, and every node may read it. The rest are the control plane's.
	nodes, secrets, records, backups, progress *storage.BlobContainer
}

const nodesContainer, secretsContainer = "nodes", layout.SecretsContainer

// NewStateStore registers a [StateStore].
func NewStateStore(
	ctx *pulumi.Context, name string, args *StateStoreArgs, opts ...pulumi.ResourceOption,
) (*StateStore, error) {
	args = pointer.OrEmpty(args)
	at := args.Placement
	store := &StateStore{name: name, group: at.ResourceGroupName}
	if err := register(ctx, "StateStore", name, store, errors.Join(args.Spec.Validate(), at.validate()),
		opts); err != nil {
		return nil, err
	}
	parent, protect := pulumi.Parent(store), protection(args.Protect)
	err := createOnlyOf(spec.Cluster{}, at.Location).
		with("ZoneRedundant", pulumi.String(strconv.FormatBool(args.ZoneRedundant))).
		guard(ctx, name, parent, protect)
	if err != nil {
		return nil, err
	}
	caller, err := authorization.GetClientConfig(ctx, parent)
	if err != nil {
		return nil, err
	}

	sku := "Standard_LRS"
	if args.ZoneRedundant {
		sku = "Standard_ZRS"
	}
	account, err := storage.NewStorageAccount(ctx, name, &storage.StorageAccountArgs{
		ResourceGroupName: at.ResourceGroupName,
		Location:          at.Location,
		Tags:              at.tags(),
		AccountName: mapString(at.ResourceGroupName, func(group string) (string, error) {
			return naming.StorageAccount(caller.SubscriptionId, group, name), nil
		}),
		Kind:                   pulumi.String("StorageV2"),
		Sku:                    storage.SkuArgs{Name: pulumi.String(sku)},
		AllowBlobPublicAccess:  pulumi.Bool(false),
		EnableHttpsTrafficOnly: pulumi.Bool(true),
		MinimumTlsVersion:      pulumi.String("TLS1_2"),
		AllowSharedKeyAccess:   pulumi.Bool(true), // The provider writes blobs in no other way.
		NetworkRuleSet:         firewall(args.Spec, args.SubnetIDs),
	}, parent, protect)
	if err != nil {
		return nil, err
	}
	twoWeeks := storage.DeleteRetentionPolicyArgs{Enabled: pulumi.Bool(true), Days: pulumi.Int(14)}
	service, err := storage.NewBlobServiceProperties(ctx, name, &storage.BlobServicePropertiesArgs{
		ResourceGroupName:              at.ResourceGroupName,
		AccountName:                    account.Name,
		BlobServicesName:               pulumi.String("default"),
		IsVersioningEnabled:            pulumi.Bool(true),
		DeleteRetentionPolicy:          twoWeeks,
		ContainerDeleteRetentionPolicy: twoWeeks,
	}, parent, protect, pulumi.DeletedWith(account))
	if err != nil {
		return nil, err
	}
	if err := expireDeletedBackups(ctx, name, at, account, parent,
		pulumi.DependsOn([]pulumi.Resource{service})); err != nil {
		return nil, err
	}
	for containerName, container := range map[string]**storage.BlobContainer{
		nodesContainer:           &store.nodes,
		secretsContainer:         &store.secrets,
		layout.RecordsContainer:  &store.records,
		layout.BackupsContainer:  &store.backups,
		layout.ProgressContainer: &store.progress,
	} {
		*container, err = storage.NewBlobContainer(ctx, name+"-"+containerName, &storage.BlobContainerArgs{
			ResourceGroupName: at.ResourceGroupName,
			AccountName:       account.Name,
			ContainerName:     pulumi.String(containerName),
			// The members keep their heartbeats and their progress in the metadata.
		}, parent, protect, pulumi.DependsOn([]pulumi.Resource{service}), pulumi.IgnoreChanges([]string{"metadata"}))
		if err != nil {
			return nil, err
		}
	}
	store.AccountName = account.Name
	return store, ctx.RegisterResourceOutputs(store, pulumi.Map{"accountName": store.AccountName})
}

// firewall is also sent when it is open, because an update that leaves it out keeps it as it was.
func firewall(settings spec.StateStore, subnetIDs pulumi.StringArray) storage.NetworkRuleSetArgs {
	var ranges storage.IPRuleArray
	for _, cidr := range settings.AllowedCIDRs {
		allowed := []string{cidr}
		// Azure takes the two smallest ranges only as addresses.
		if prefix := netip.MustParsePrefix(cidr); prefix.Bits() > 30 && !pending.Is(cidr) {
			allowed = []string{prefix.Addr().String(), prefix.Addr().Next().String()}[:33-prefix.Bits()]
		}
		for _, each := range allowed {
			ranges = append(ranges, storage.IPRuleArgs{IPAddressOrRange: settingInput(each)})
		}
	}
	subnetIDs = slices.Concat(subnetIDs, settingInputs(settings.AllowedSubnetIDs))
	rules := storage.NetworkRuleSetArgs{
		DefaultAction: storage.DefaultActionAllow,
		Bypass:        pulumi.String("AzureServices"),
		IpRules:       ranges,
		VirtualNetworkRules: subnetIDs.ToStringArrayOutput().ApplyT(func(ids []string) []storage.VirtualNetworkRule {
			subnets := []storage.VirtualNetworkRule{}
			for i, id := range ids {
				if !slices.ContainsFunc(ids[:i], func(earlier string) bool { return strings.EqualFold(earlier, id) }) {
					subnets = append(subnets, storage.VirtualNetworkRule{VirtualNetworkResourceId: id})
				}
			}
			return subnets
		}).(storage.VirtualNetworkRuleArrayOutput),
	}
	if len(ranges)+len(subnetIDs) > 0 {
		rules.DefaultAction = storage.DefaultActionDeny
	}
	return rules
}

// expireDeletedBackups frees their space. With versioning on, deleting a blob only makes it a former version.
func expireDeletedBackups(
	ctx *pulumi.Context, name string, at Placement, account *storage.StorageAccount, opts ...pulumi.ResourceOption,
) error {
	_, err := storage.NewManagementPolicy(ctx, name, &storage.ManagementPolicyArgs{
		ResourceGroupName:    at.ResourceGroupName,
		AccountName:          account.Name,
		ManagementPolicyName: pulumi.String("default"),
		Policy: storage.ManagementPolicySchemaArgs{
			Rules: storage.ManagementPolicyRuleArray{storage.ManagementPolicyRuleArgs{
				Name:    pulumi.String("deletedBackups"),
				Type:    pulumi.String("Lifecycle"),
				Enabled: pulumi.Bool(true),
				Definition: storage.ManagementPolicyDefinitionArgs{
					Filters: storage.ManagementPolicyFilterArgs{
						BlobTypes:   pulumi.ToStringArray([]string{"blockBlob"}),
						PrefixMatch: pulumi.ToStringArray([]string{layout.BackupsContainer + "/"}),
					},
					Actions: storage.ManagementPolicyActionArgs{
						Version: storage.ManagementPolicyVersionArgs{
							Delete: storage.DateAfterCreationArgs{DaysAfterCreationGreaterThan: pulumi.Float64(1)},
						},
					},
				},
			}},
		},
	}, opts...)
	return err
}

package plugin

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
)

// azureType is how the real provider, v2.92.3, treats one type of resource.
type azureType struct {
	// path has the inputs that name the resource in braces. A change to any of them replaces it.
	path, apiVersion string
	model            reflect.Type
	// alsoReplaces is the provider's short list. All else is sent as an update, whether Azure takes it or not.
	alsoReplaces []string
	// maintains are the lists of children that an update carries over if the program leaves them unset.
	maintains []string
	// renames are the properties that this type alone has under other names in Azure.
	renames map[string]string
}

const (
	groupPath = "/subscriptions/" + cloud.SubscriptionID + "/resourceGroups/{resourceGroupName}"

	blobType    = "storage:Blob"
	serviceType = "storage:BlobServiceProperties"
	groupType   = "resources:ResourceGroup"
	accountPath = "Microsoft.Storage/storageAccounts/{accountName}"

	publicZonePath  = "Microsoft.Network/dnsZones/{zoneName}"
	privateZonePath = "Microsoft.Network/privateDnsZones/{privateZoneName}"
	recordPath      = "/{recordType}/{relativeRecordSetName}"
)

func inGroup[Model any](apiVersion, path string, alsoReplaces ...string) azureType {
	return azureType{
		path:         groupPath + "/providers/" + path,
		apiVersion:   apiVersion,
		model:        reflect.TypeFor[Model](),
		alsoReplaces: alsoReplaces,
	}
}

func network[Model any](path string, alsoReplaces ...string) azureType {
	return inGroup[Model]("2023-02-01", "Microsoft.Network/"+path, alsoReplaces...)
}

func compute[Model any](path string) azureType {
	return inGroup[Model]("2023-03-01", "Microsoft.Compute/"+path)
}

func storage[Model any](path string, alsoReplaces ...string) azureType {
	return inGroup[Model]("2022-09-01", accountPath+path, alsoReplaces...)
}

func (t azureType) maintaining(lists ...string) azureType {
	t.maintains = lists
	return t
}

func (t azureType) renaming(names map[string]string) azureType {
	t.renames = names
	return t
}

var azureTypes = map[string]azureType{
	groupType: {
		path:         groupPath,
		apiVersion:   "2022-09-01",
		model:        reflect.TypeFor[armresources.ResourceGroup](),
		alsoReplaces: []string{"location"},
	},

	"network:VirtualNetwork": network[armnetwork.VirtualNetwork]("virtualNetworks/{virtualNetworkName}",
		"location").maintaining("subnets"),
	"network:Subnet": network[armnetwork.Subnet](
		"virtualNetworks/{virtualNetworkName}/subnets/{subnetName}"),
	"network:RouteTable": network[armnetwork.RouteTable]("routeTables/{routeTableName}").maintaining("routes"),
	"network:Route":      network[armnetwork.Route]("routeTables/{routeTableName}/routes/{routeName}"),
	"network:NetworkSecurityGroup": network[armnetwork.SecurityGroup](
		"networkSecurityGroups/{networkSecurityGroupName}").maintaining("securityRules"),
	"network:SecurityRule": network[armnetwork.SecurityRule](
		"networkSecurityGroups/{networkSecurityGroupName}/securityRules/{securityRuleName}"),
	"network:NatGateway": network[armnetwork.NatGateway]("natGateways/{natGatewayName}"),
	"network:PublicIPAddress": network[armnetwork.PublicIPAddress]("publicIPAddresses/{publicIpAddressName}",
		"location", "sku", "publicIPAddressVersion"),
	"network:LoadBalancer": network[armnetwork.LoadBalancer]("loadBalancers/{loadBalancerName}").maintaining(
		"backendAddressPools"),
	"network:NetworkInterface": network[armnetwork.Interface]("networkInterfaces/{networkInterfaceName}"),

	"network:Zone": inGroup[armdns.Zone]("2018-05-01", publicZonePath),
	"network:RecordSet": inGroup[armdns.RecordSet]("2018-05-01", publicZonePath+recordPath).renaming(map[string]string{
		"ttl":      "TTL",
		"aRecords": "ARecords",
	}),
	"network:PrivateZone":      inGroup[armprivatedns.PrivateZone]("2020-06-01", privateZonePath),
	"network:PrivateRecordSet": inGroup[armprivatedns.RecordSet]("2020-06-01", privateZonePath+recordPath),

	"compute:Disk": inGroup[armcompute.Disk]("2022-07-02",
		"Microsoft.Compute/disks/{diskName}"),
	"compute:AvailabilitySet": compute[armcompute.AvailabilitySet](
		"availabilitySets/{availabilitySetName}"),
	"compute:VirtualMachine": compute[armcompute.VirtualMachine]("virtualMachines/{vmName}"),
	"compute:VirtualMachineRunCommandByVirtualMachine": compute[armcompute.VirtualMachineRunCommand](
		"virtualMachines/{vmName}/runCommands/{runCommandName}"),
	"compute:VirtualMachineScaleSet": compute[armcompute.VirtualMachineScaleSet](
		"virtualMachineScaleSets/{vmScaleSetName}"),

	"storage:StorageAccount":   storage[armstorage.Account]("", "location", "isHnsEnabled"),
	serviceType:                storage[armstorage.BlobServiceProperties]("/blobServices/{blobServicesName}"),
	"storage:ManagementPolicy": storage[armstorage.ManagementPolicy]("/managementPolicies/{managementPolicyName}"),
	"storage:BlobContainer":    storage[armstorage.BlobContainer]("/blobServices/default/containers/{containerName}"),
	blobType: storage[struct{}]("/blobServices/default/containers/{containerName}/blobs/{blobName}",
		"source", "contentMd5", "type"),

	"managedidentity:UserAssignedIdentity": inGroup[armmsi.Identity]("2023-01-31",
		"Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}"),
	"managedidentity:FederatedIdentityCredential": inGroup[armmsi.FederatedIdentityCredential]("2023-01-31",
		"Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}/federatedIdentityCredentials/"+
			"{federatedIdentityCredentialResourceName}"),
	"authorization:RoleAssignment": {
		path:         "{scope}/providers/Microsoft.Authorization/roleAssignments/{roleAssignmentName}",
		apiVersion:   "2022-04-01",
		model:        reflect.TypeFor[armauthorization.RoleAssignment](),
		alsoReplaces: []string{"principalId"},
	},
	"authorization:RoleDefinition": {
		path:       "{scope}/providers/Microsoft.Authorization/roleDefinitions/{roleDefinitionId}",
		apiVersion: "2022-05-01-preview",
		model:      reflect.TypeFor[armauthorization.RoleDefinition](),
	},
}

func typeOf(token string) (name string, t azureType, err error) {
	name = strings.TrimPrefix(token, "azure-native:")
	t, known := azureTypes[name]
	if !known {
		return name, t, fmt.Errorf("the sandbox does not model %s", token)
	}
	return name, t, nil
}

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

// parameters lists the inputs in the path. The last is the resource's own name.
func (t azureType) parameters() (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(t.path, -1) {
		names = append(names, match[1])
	}
	return names
}

func (t azureType) id(inputs resource.PropertyMap) string {
	return placeholder.ReplaceAllStringFunc(t.path, func(name string) string {
		return text(inputs, strings.Trim(name, "{}"))
	})
}

func (t azureType) isLocated() bool {
	_, located := t.model.FieldByName("Location")
	return located
}

// parametersOf returns the inputs that name the resource with this ID.
func (t azureType) parametersOf(id string) object {
	found, segments := object{}, strings.Split(id, "/")
	for i, part := range strings.Split(t.path, "/") {
		if name, isParameter := strings.CutPrefix(part, "{"); isParameter && i < len(segments) {
			found[strings.TrimSuffix(name, "}")] = segments[i]
		}
	}
	return found
}

// Package operate looks at a running cluster and acts on it through Azure, so it needs neither the API nor SSH.
package operate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Cluster is one that a person has signed in to.
type Cluster struct {
	wanted  summary.Cluster
	fleet   *azure.Fleet
	disks   *azure.Disks
	storage *armstorage.ClientFactory
}

// Open signs in to the cluster's subscription.
func Open(wanted summary.Cluster) (Cluster, error) {
	subscription := string(wanted.SubscriptionID)
	credential, err := signIn(subscription)
	if err != nil {
		return Cluster{}, fmt.Errorf("sign in to Azure: %w", err)
	}
	fleet, fleetErr := azure.InspectFleet(string(wanted.Name), subscription, string(wanted.Location), credential)
	storage, storageErr := armstorage.NewClientFactory(subscription, credential, nil)
	disks, disksErr := azure.InspectDisks(subscription, string(wanted.VolumesGroup), credential)
	return Cluster{wanted, fleet, disks, storage}, errors.Join(fleetErr, disksErr, storageErr)
}

// signIn reads the variables that Pulumi's provider does. Unlike the SDK's default chain, it tries the metadata service
// only if told to.
func signIn(subscription string) (azcore.TokenCredential, error) {
	tenant, client := os.Getenv("ARM_TENANT_ID"), os.Getenv("ARM_CLIENT_ID")
	switch secret, tokenFile := os.Getenv("ARM_CLIENT_SECRET"), os.Getenv("ARM_OIDC_TOKEN_FILE_PATH"); {
	case secret != "":
		return azidentity.NewClientSecretCredential(tenant, client, secret, nil)
	case tokenFile != "":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			TenantID:      tenant,
			ClientID:      client,
			TokenFilePath: tokenFile,
		})
	case os.Getenv("ARM_USE_MSI") == "true" && client != "":
		return azure.Identity(client)
	case os.Getenv("ARM_USE_MSI") == "true":
		return azidentity.NewManagedIdentityCredential(nil)
	}
	az, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{Subscription: subscription})
	return shareTokens(az), err
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && refusal.StatusCode == http.StatusNotFound
}

// worker is a machine and the set that it is in.
type worker struct {
	azure.Machine
	set azure.Set
}

func (c Cluster) workers(ctx context.Context) (workers []worker, err error) {
	sets, err := c.fleet.Sets(ctx)
	if isNotFound(err) {
		return nil, nil
	}
	for _, set := range sets {
		machines, setErr := c.fleet.Instances(ctx, set)
		for _, machine := range machines {
			workers = append(workers, worker{machine, set})
		}
		err = errors.Join(err, setErr)
	}
	return workers, err
}

// Nodes names the members and the workers.
func (c Cluster) Nodes(ctx context.Context) ([]string, error) {
	workers, err := c.workers(ctx)
	names := append([]string{}, c.wanted.Members...)
	for _, each := range workers {
		names = append(names, each.Name)
	}
	return names, err
}

func (c Cluster) machine(ctx context.Context, node string) (azure.Machine, error) {
	node = strings.ToLower(node)
	for _, member := range c.wanted.Members {
		if member == node {
			return c.fleet.Member(ctx, nodeconfig.Member{Name: member})
		}
	}
	workers, err := c.workers(ctx)
	for _, each := range workers {
		if each.Name == node {
			return each.Machine, nil
		}
	}
	return azure.Machine{}, errors.Join(err, fmt.Errorf("the cluster has no node %q; lazuli status lists them", node))
}

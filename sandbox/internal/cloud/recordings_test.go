package cloud

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// recordedClients are those of azclient whose tests use the types that the stand-in has.
var recordedClients = []string{
	"account", "availabilityset", "blobcontainer", "disk", "identity", "interface", "loadbalancer", "natgateway",
	"publicipaddress", "resourcegroup", "routetable", "securitygroup", "snapshot", "subnet", "virtualmachine",
	"virtualmachinescaleset", "virtualmachinescalesetvm", "virtualnetwork",
}

// knownDifferences are all in which the stand-in's replies differ from those of Azure, or lack a field.
var knownDifferences = []string{
	// It writes no tags to an instance, and reads any unknown instance ID as absent.
	"PUT virtualmachines: SandboxUnsupported for 200",
	"PUT virtualmachines: SandboxUnsupported for 412",
	"GET virtualmachines: ResourceNotFound for 400",
	// The replay makes Linux machines of Windows ones.
	"virtualmachines .properties.osProfile.windowsConfiguration",
	"virtualmachinescalesets .properties.virtualMachineProfile.osProfile.windowsConfiguration",
	// It has no system disks as resources, no exact version of a VM's image, no disk speeds, and only the blob service in
	// one region.
	"virtualmachines .properties.storageProfile.imageReference.exactVersion",
	"virtualmachines .properties.storageProfile.osDisk",
	"virtualmachines .properties.storageProfile.osDisk.diskSizeGB",
	"virtualmachines .properties.storageProfile.osDisk.managedDisk.id",
	"virtualmachinescalesets .properties.virtualMachineProfile.storageProfile.osDisk",
	"disks .properties.diskIOPSReadWrite",
	"disks .properties.diskMBpsReadWrite",
	"storageaccounts .properties.primaryEndpoints.file",
	"storageaccounts .properties.primaryEndpoints.queue",
	"storageaccounts .properties.primaryEndpoints.table",
	"storageaccounts .properties.secondaryLocation",
	"storageaccounts .properties.statusOfSecondary",
	// It enforces these rules without listing them.
	"networksecuritygroups .properties.defaultSecurityRules",
	// These are of later API versions than the library's, or in none of the SDK's models.
	"availabilitysets .properties.virtualMachineScaleSetMigrationInfo",
	"natgateways .properties.type",
	"natgateways .sku.tier",
	"networkinterfaces .kind",
	"networkinterfaces .properties.allowPort25Out",
	"snapshots .properties.snapshotAccessState",
	"storageaccounts .properties.networkAcls.ipv6Rules",
	"virtualmachines .properties.resilientVMDeletionStatus",
}

type exchange struct {
	Request  struct{ Method, URL, Body string }
	Response struct {
		Code int
		Body string
	}
}

// readRecording takes it from the version of the module that the sandbox's cloud controller is built with.
func readRecording(t *testing.T, dir, client string) []exchange {
	content, err := os.ReadFile(filepath.Join(dir, client+"client", "testdata", "AZURECLOUD.yaml"))
	require.NoError(t, err)
	var recording struct{ Interactions []exchange }
	content = []byte(strings.ReplaceAll(string(content), "/subscriptions/00000000-0000-0000-0000-000000000000", subscription))
	require.NoError(t, yaml.Unmarshal(content, &recording))
	// The stand-in has operations of its own.
	return slices.DeleteFunc(recording.Interactions, func(each exchange) bool {
		return !strings.Contains(strings.ToLower(each.Request.URL), "/resourcegroups/")
	})
}

func recordingsDir(t *testing.T) string {
	download := exec.CommandContext(t.Context(), "go", "-C", "../../tools/kube37", "mod", "download", "-json",
		"sigs.k8s.io/cloud-provider-azure/pkg/azclient")
	printed, err := download.Output()
	require.NoError(t, err, "%s", printed)
	var module struct{ Dir string }
	require.NoError(t, json.Unmarshal(printed, &module))
	return module.Dir
}

// withinReach changes a recorded request where it asks for what the stand-in refuses on purpose.
func withinReach(path string, body document) {
	resourceType, given := strings.ToLower(parsePath(path).resourceType), properties(body)
	switch resourceType {
	case "microsoft.network/publicipaddresses": // Basic addresses have been retired since.
		body["sku"], given["publicIPAllocationMethod"] = document{"name": "Standard"}, "Static"
	case "microsoft.compute/virtualmachines":
		useLinux(given)
		at(given, "storageProfile.osDisk").(document)["deleteOption"] = "Delete"
	case "microsoft.compute/virtualmachinescalesets":
		useLinux(given["virtualMachineProfile"].(document))
		given["orchestrationMode"] = "Uniform"
	}
	if len(given) == 0 {
		delete(body, "properties")
	}
}

func useLinux(profile document) {
	var replacement document
	_ = json.Unmarshal([]byte("{"+signIn+","+image+"}"), &replacement) // Both are constants.
	system := profile["osProfile"].(document)
	delete(system, "adminPassword")
	system["adminUsername"], system["linuxConfiguration"] = replacement["adminUsername"], replacement["linuxConfiguration"]
	profile["storageProfile"].(document)["imageReference"] = replacement["imageReference"]
}

func replay(t *testing.T, c *Cloud, recorded exchange) (status int, reply document) {
	address, err := url.Parse(recorded.Request.URL)
	require.NoError(t, err)
	content := []byte(recorded.Request.Body)
	if recorded.Request.Method == http.MethodPut {
		var body document
		require.NoError(t, json.Unmarshal(content, &body))
		withinReach(address.Path, body)
		content, err = json.Marshal(body)
		require.NoError(t, err)
	}
	answer := httptest.NewRecorder()
	c.ServeManagement(answer, AsDeployer(httptest.NewRequestWithContext(t.Context(), recorded.Request.Method,
		address.RequestURI(), strings.NewReader(string(content)))))
	time.Sleep(time.Minute)                         // For whatever work the call began.
	_ = json.Unmarshal(answer.Body.Bytes(), &reply) // Some replies are empty.
	return answer.Code, reply
}

// missing lists the paths that Azure's reply has and the stand-in's lacks. Of a list it compares the first entries.
func missing(path string, fromAzure, own any) (paths []string) {
	switch fromAzure := fromAzure.(type) {
	case document:
		own, _ := own.(document)
		for _, key := range slices.Sorted(maps.Keys(fromAzure)) {
			if _, has := own[key]; has {
				paths = append(paths, missing(path+"."+key, fromAzure[key], own[key])...)
			} else {
				paths = append(paths, path+"."+key)
			}
		}
	case []any:
		if own, _ := own.([]any); len(fromAzure) > 0 && len(own) > 0 {
			return missing(path+"[]", fromAzure[0], own[0])
		} else if len(fromAzure) > 0 {
			return []string{path + "[]"}
		}
	}
	return paths
}

func TestRecordingsOfAzure(t *testing.T) {
	dir, replayed, differences := recordingsDir(t), 0, map[string]bool{}
	for _, client := range recordedClients {
		synctest.Test(t, func(t *testing.T) {
			c := New()
			for _, recorded := range readRecording(t, dir, client) {
				status, own := replay(t, c, recorded)
				replayed++
				address, _, _ := strings.Cut(recorded.Request.URL, "?")
				called := parsePath(strings.TrimPrefix(address, "https://"+ManagementHost))
				name := strings.TrimSpace(strings.ToLower(lastSegment(called.resourceType) + " " + called.verb))
				var fromAzure document
				_ = json.Unmarshal([]byte(recorded.Response.Body), &fromAzure) // Some replies are empty.
				switch want := recorded.Response.Code; {
				case status != want && max(status, want) >= http.StatusBadRequest:
					differences[fmt.Sprintf("%s %s: %v for %d", recorded.Request.Method, name, at(own, "error.code"), want)] = true
				case recorded.Request.Method == http.MethodGet && want == http.StatusOK && called.verb == "":
					for _, path := range missing(name+" ", fromAzure, own) {
						differences[path] = true
					}
				}
			}
		})
	}
	t.Logf("replayed %d exchanges", replayed)
	assert.ElementsMatch(t, knownDifferences, slices.Collect(maps.Keys(differences)))
}

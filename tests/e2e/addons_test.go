package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const addonsStack = `
diskEncryptionSetId: ` + rig.EncryptionSet + `
api: {dns: [{zoneId: ` + rig.PublicZone + `}]}
stateStore: {allowedCIDRs: [203.0.113.0/24]}
addons: {snapshots: {enabled: true}, clusterAutoscaler: {extraArgs: {scan-interval: 20s}}}
cloudConfig: {rateLimit: {readQPS: 20, readBurst: 100, writeQPS: 10, writeBurst: 100}, backoff: {retries: 4, delay: 3s}}
controlPlane: {count: 1}
etcd: {diskSKU: PremiumV2_LRS}
nodePools:
  general:
    count: 1
    zones: [1]
    image: ` + rig.GalleryImage + `
    dataDisks: {scratch: {lun: 0, sizeGB: 1, mountPath: /mnt/scratch}}
    extensions: {hello: {publisher: Microsoft.Azure.Extensions, type: CustomScript, version: "2.1", protectedSettings: {commandToExecute: "echo hello >/hello"}}}
  nvme:
    count: 1
    zones: [1]
    size: Standard_D4s_v6
    subnetCIDR: 10.0.1.0/24
    dataDisks: {images: {lun: 3, sizeGB: 4, mountPath: /var/lib/containerd}}
  auto: {minCount: 0, maxCount: 4, zones: [1, 2], labels: {example.com/a_b: c}, taints: ['batch=yes:NoSchedule']}
`

// The kubeconfig has a name from the public zone, so every step also shows that the name works.
func TestAddonsAndPools(t *testing.T) {
	c := cluster{Stack: newSandbox(t).Stack(t, "sandbox")}
	c.MakeEstate(t)
	c.Edit(t, addonsStack)
	c.Pulumi("up", "--yes").Must(t)
	c.SaveKubeconfig(t)
	require.Contains(t, c.Kubectl("config", "view").Must(t), "https://api.sandbox.corp.example:6443")
	scsi, nvme := c.Nodes(t, general)[0], c.Nodes(t, anyPool+"=nvme")[0]

	rig.Step(t, "a pool has its subnet, its extension and its disks, also after a reboot", func(t *testing.T) {
		assert.Equal(t, "10.0.1.4", nvme.Status.Addresses[0].Address)
		assert.Equal(t, "hello\n", c.Shell(scsi.Name, "cat /hello").Must(t))
		for dir, node := range map[string]corev1.Node{"/mnt/scratch": scsi, "/var/lib/containerd": nvme} {
			c.Shell(node.Name, "echo kept >"+dir+"/note && sync -f "+dir).Must(t)
			c.ARM("POST", strings.TrimPrefix(node.Spec.ProviderID, "azure://")+"/restart").Must(t)
			rig.Eventually(t, time.Minute, func() error {
				_, err := c.Shell(node.Name,
					"test -d "+dir+"/lost+found && grep kept "+dir+"/note && pgrep azurediskplugin").Try()
				return err
			})
		}
	})
	rig.Step(t, "one member has one of each controller", func(t *testing.T) {
		c.CheckOnePerMember(t, "azure-disk-controller", 1)
		c.CheckOnePerMember(t, "snapshot-controller", 1)
	})
	rig.Step(t, "a volume moves between pools", func(t *testing.T) { c.moveVolume(t, scsi.Name, nvme.Name) })
	rig.Step(t, "a volume grows in use", c.growVolumes)
	rig.Step(t, "a volume is restored from its snapshot", c.restoreSnapshot)
	rig.Step(t, "add-ons may do what their makers list, and no more", func(t *testing.T) { c.checkRoles(t) })
	rig.Step(t, "an autoscaled pool grows from zero by zone, and rolls with the autoscaler paused",
		func(t *testing.T) { c.checkAutoscaling(t) })
	c.Up("--refresh", "--expect-no-changes").Must(t)
	checkNoLinkLocalPacket(t, c.Sandbox)
}

// The rights are those in each project's own manifests, less what serves features that are not installed.
func (c cluster) checkRoles(t *testing.T) {
	for account, rights := range map[string]struct{ may, mayNot []string }{
		"cluster-autoscaler": {
			may: []string{
				"get,list,watch " +
					"nodes,namespaces,pods,services,replicationcontrollers,persistentvolumeclaims,persistentvolumes,jobs,cronjobs,daemonsets,replicasets,statefulsets",
				"list,watch " +
					"poddisruptionbudgets,storageclasses,csinodes,csidrivers,csistoragecapacities,volumeattachments,resourceslices,resourceclaims,deviceclasses,configmaps",
				"update nodes,pods:status", "create pods:eviction,leases,configmaps", "create,patch events",
				"get,update leases/cluster-autoscaler,configmaps/cluster-autoscaler-status",
			},
			mayNot: []string{"get secrets", "delete nodes", "update leases/kube-scheduler,configmaps/coredns"},
		},
		"azure-disk-controller": {
			may: []string{
				"list,watch " +
					"persistentvolumes,persistentvolumeclaims,storageclasses,csinodes,nodes,pods,volumeattachments,volumeattributesclasses",
				"create,patch,delete persistentvolumes", "update persistentvolumeclaims", "create,patch events",
				"patch persistentvolumeclaims:status,volumeattachments,volumeattachments:status",
				"get,create,update leases",
			},
			mayNot: []string{"get secrets", "patch nodes"},
		},
		"azure-disk-node": {may: []string{"get nodes"}, mayNot: []string{"get secrets", "patch nodes"}},
	} {
		for want, lines := range map[string][]string{"yes": rights.may, "no": rights.mayNot} {
			for _, line := range lines {
				verbs, resources, _ := strings.Cut(line, " ")
				for verb := range strings.SplitSeq(verbs, ",") {
					for resource := range strings.SplitSeq(resources, ",") {
						kind, part, _ := strings.Cut(resource, ":")
						// It exits with 1 for a no.
						answer, _ := c.Kubectl("auth", "can-i", verb, kind, "--subresource="+part,
							"--namespace=kube-system", "--as=system:serviceaccount:kube-system:"+account).Try()
						assert.Equal(t, want, strings.TrimSpace(answer), "%s: %s %s", account, verb, resource)
					}
				}
			}
		}
	}
}

// The sandbox has no autoscaler, so this does what one would: it finds the sets by their tag, and resizes them as a
// member.
func (c cluster) checkAutoscaling(t *testing.T) {
	const auto, template = anyPool + "=auto", "k8s.io_cluster-autoscaler_node-template_"
	require.Regexp(t, `(?s)=label:lazuli-autoscaled=sandbox.*--scan-interval=20s`,
		c.Kubectl("get", "--namespace=kube-system", "deployment/cluster-autoscaler", "--output=yaml").Must(t))
	discovered := func() []rig.Resource {
		sets := slices.DeleteFunc(c.Resources(t, "/virtualMachineScaleSets"), func(set rig.Resource) bool {
			return set.Tags["lazuli-autoscaled"] != "sandbox"
		})
		require.Len(t, sets, 2)
		slices.SortFunc(sets, func(a, b rig.Resource) int { return slices.Compare(a.Zones, b.Zones) })
		return sets
	}
	set := discovered()[1]
	assert.Subset(t, set.Tags, map[string]string{
		"min":                               "0",
		"max":                               "2",
		template + "label_example.com_a~2b": "c",
		template + "taint_batch":            "yes:NoSchedule",
	})
	assert.Subset(t, set.Tags, map[string]string{
		template + "resources_cpu":    "3860m",
		template + "resources_memory": "14034Mi",
		template + "resources_pods":   "110",
	})
	c.asMachine(members(1)[0], management,
		fmt.Sprintf(
			`call -f -X PUT -d '{"location": "westeurope", "sku": {"name": "Standard_D4s_v5", "capacity": 1}}' '%s?api-version=2023-03-01'`, management+set.ID[1:])).Must(t)
	rig.Eventually(t, 3*time.Minute, func() error {
		return c.CheckNodes(t, auto+",example.com/a_b=c,topology.kubernetes.io/zone=westeurope-2", 1)
	})

	holder := c.Kubectl("get", "--namespace=kube-system", "lease/cluster-autoscaler",
		"--output=jsonpath={.spec.holderIdentity}")
	drained := c.expectDrained(t, c.Nodes(t, auto)[0].Name)
	update := c.startUp(t, "nodePools: {auto: {labels: {example.com/a_b: d}, kubelet: {maxPods: 100}}}")
	update.Until(t, func() bool { return len(c.Nodes(t, auto)) == 2 })
	assert.Equal(t, "lazuli-node", holder.Must(t))
	assert.Equal(t, set.ID, discovered()[1].ID, "the new sets are not the autoscaler's yet")
	require.NoError(t, update.Wait())
	drained()
	assert.Empty(t, holder.Must(t))
	rolled := discovered()
	assert.Equal(t, []int{0, 1}, []int{rolled[0].SKU.Capacity, rolled[1].SKU.Capacity})
	assert.NoError(t, c.CheckNodes(t, auto+",example.com/a_b=d,topology.kubernetes.io/zone=westeurope-2", 1))
}

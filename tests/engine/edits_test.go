package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/cli"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/certificates"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// edit changes one setting, by its path under lazuli:cluster.
type edit struct {
	path, value string
	// effects match changes that the plan must have. With none the setting is create-only, and was is its first value.
	effects []string
	was     string
	// beside is an edit that it needs.
	beside string
}

func (e edit) patch() string {
	patch := e.value
	for _, key := range slices.Backward(strings.Split(e.path, ".")) {
		patch = fmt.Sprintf("{%s: %s}", key, patch)
	}
	return patch
}

const (
	newImage = "'Canonical:ubuntu-24_04-lts:server:24.04.202607010'"

	reapplied   = "^replace " + gateType + " cluster-control-plane-0$"
	replacedVM  = "^replace " + vmType + " cluster-control-plane-0$"
	rolledOut   = "^replace " + gateType + " cluster-rollout$"
	reconnected = "^update pulumi:providers:kubernetes cluster$"
	newSet      = "^create .*:VirtualMachineScaleSet cluster-pool-general-"

	// The base has what some edits need beside them.
	editBase = "{kubernetesVersion: 1.36.8, ssh: {publicKeys: [" + rig.SSHKey +
		"A]}, nodePools: {general: {size: Standard_D16ds_v5}, auto: {minCount: 1, maxCount: 4, spot: {enabled: true}}}}"
)

var (
	everyNode, onePool = []string{reapplied, newSet, rolledOut}, []string{newSet, rolledOut}

	edits = append([]edit{
		{path: "name", value: "other", was: "sandbox"},
		{path: "api.access", value: "private", was: "public"},
		{path: "network.cidr", value: "10.0.0.0/15", was: "10.0.0.0/16"},
		{path: "network.controlPlaneSubnetCIDR", value: "10.0.1.0/24", was: "10.0.0.0/24"},
		{path: "network.nodeSubnetCIDR", value: "10.0.64.0/18", was: "10.0.128.0/17"},
		{path: "network.podCIDR", value: "10.128.0.0/16", was: "10.244.0.0/14"},
		{path: "network.serviceCIDR", value: "10.97.0.0/16", was: "10.96.0.0/16"},
		{path: "controlPlane.zones", value: "[2]", was: "[1 2 3]"},
		{path: "etcd.diskSKU", value: "StandardSSD_LRS", was: "Premium_LRS"},
		{path: "network.cni", value: "none", was: "overlay"},
		{path: "resourceGroup", value: "corp"},
		{path: "api.privateAddress", value: "10.0.0.100"},
		{path: "diskEncryptionSetId", value: rig.EncryptionSet},
		{path: "controlPlane.acceleratedNetworking", value: "true", was: "false"},
		{path: "controlPlane.addresses", value: "[10.0.0.11, 10.0.0.12, 10.0.0.13]", was: "[]"},

		{path: "kubernetesVersion", value: rig.Kubernetes, effects: everyNode},
		{path: "network.mtu", value: "1300", effects: everyNode},
		{path: "software.containerd", value: "2.0.0", effects: everyNode},
		{path: "software.runc", value: "1.2.0", effects: everyNode},
		{path: "software.cniPlugins", value: "1.2.0", effects: everyNode},
		{path: "images.pause", value: "a.io/pause:1", effects: everyNode},
		{path: "images.cloudController", value: "a.io/controller:1", effects: []string{reapplied}},
		{path: "images.kubeRouter", value: "a.io/router:1", effects: []string{reapplied}},
		{path: "mirrors.files", value: "'https://files.example'", effects: everyNode},
		{path: "mirrors.registries", value: "{quay.io: {endpoint: 'https://quay.example'}}", effects: everyNode},
		{
			path:    "agent.binaries",
			value:   "{linux-amd64: {url: 'https://agent.example', sha256: " + strings.Repeat("a", 64) + "}}",
			effects: everyNode,
		},
		{path: "ssh.publicKeys", value: "[" + rig.SSHKey + "B]", effects: append([]string{replacedVM}, everyNode...)},
		{
			path:  "ssh.allowedCIDRs",
			value: "[10.9.0.0/16]",
			effects: []string{
				"^create .*:SecurityRule .*members-allow-ssh", "^create .*:SecurityRule .*workers-allow-ssh",
			},
		},
		{path: "rotate.admin", value: "1", effects: []string{reapplied, reconnected}},
		{path: "rotate.secretsKey", value: "1", effects: []string{reapplied, "^create .*:PrivateKey .*-seed-1$"}},
		{path: "rotate.serviceAccountKey", value: "1", effects: []string{reapplied}},
		{path: "rotate.certificateAuthorities", value: "1", effects: append([]string{reconnected}, everyNode...)},
		{path: "proxy.url", value: "'http://proxy.corp:3128'", effects: everyNode},
		{path: "proxy.noProxy", value: "[.corp]", beside: "proxy: {url: 'http://proxy.corp:3128'}", effects: everyNode},
		{path: "trustedCAs", value: fmt.Sprintf("[%q]", certificates.CA()), effects: everyNode},
		{
			path:    "network.dnsServers",
			value:   "[10.1.0.4]",
			effects: append([]string{"^update .*:VirtualNetwork", replacedVM}, everyNode...),
		},
		{path: "network.policy", value: "false", effects: []string{reapplied}},
		{path: "network.ignorePolicies", value: "true", effects: []string{reapplied}},
		{path: "controlPlane.allow.tenantPods", value: "true", effects: []string{reapplied}},
		{path: "controlPlane.allow.systemPriorities", value: "true", effects: []string{reapplied}},
		{path: "controlPlane.allow.externalIPs", value: "true", effects: []string{reapplied}},
		{
			path:    "containerRegistryIds",
			value:   "[" + rig.Registry + "]",
			effects: []string{"^create .*:RoleAssignment .*workers-pull"},
		},
		{
			path:    "workloadIdentity.enabled",
			value:   "true",
			effects: []string{reapplied, "^create .*:StorageAccount .*-issuer", "^create .*:Blob .*-issuer-keys"},
		},
		{path: "controlPlane.apiServer.auditPolicy", value: "{rules: [{level: Request}]}", effects: []string{reapplied}},
		{path: "controlPlane.controllerManager.extraArgs", value: "{v: 2}", effects: []string{reapplied}},
		{path: "controlPlane.scheduler.extraArgs", value: "{v: 2}", effects: []string{reapplied}},
		{path: "etcd.extraArgs", value: "{snapshot-count: 5000}", effects: []string{reapplied}},
		{path: "api.allowedCIDRs", value: "[192.0.2.0/24]", effects: []string{"^update .*:SecurityRule .*allow-api"}},
		{path: "api.extraSANs", value: "[api.example]", effects: []string{reapplied}},
		{
			path:    "api.authentication.jwt",
			value:   "[{issuerURL: 'https://issuer.example', audiences: [a]}]",
			effects: []string{reapplied},
		},
		{path: "etcd.diskSizeGB", value: "16", effects: []string{"^update .*:Disk cluster-etcd-2", reapplied}},
		{path: "etcd.quotaGB", value: "1", effects: []string{reapplied}},
		{path: "controlPlane.metrics", value: "true", effects: []string{reapplied, rolledOut}},
		{path: "etcd.backup.every", value: "1h", effects: []string{reapplied}},
		{path: "etcd.backup.keep", value: "1h", effects: []string{reapplied}},
		{path: "etcd.restoreFrom.backup", value: "20260102T030405Z",
			effects: []string{reapplied, rolledOut, reconnected}},
		{path: "etcd.restoreFrom.attempt", value: "2", beside: "etcd: {restoreFrom: {backup: 20260102T030405Z}}",
			effects: []string{reapplied, rolledOut, reconnected}},
		{path: "volumes.keepDeleted", value: "0s", effects: []string{reapplied}},
		{path: "controlPlane.certificateLifetime", value: "1h", effects: []string{reapplied}},
		{
			path:  "protect",
			value: "true",
			effects: []string{
				"^(same|update) .*:Disk cluster-etcd-0", "^(same|update) .*:StorageAccount", "^same .*:SelfSignedCert",
			},
		},
		{
			path:    "tags",
			value:   "{owner: ops}",
			effects: []string{"^update .*:Disk", "^update .*:VirtualNetwork", reapplied, rolledOut},
		},
		{
			path:    "addons.metricsServer.enabled",
			value:   "true",
			effects: []string{"^create kubernetes:apps/v1:Deployment"},
		},
		{
			path:    "addons.azureDisk.enabled",
			value:   "true",
			effects: []string{"^create kubernetes:apps/v1:DaemonSet", "^create .*:RoleAssignment .*volumes"},
		},
		{
			path:    "addons.snapshots.enabled",
			value:   "true",
			beside:  "addons: {azureDisk: {enabled: true}}",
			effects: []string{"^create .*:CustomResourceDefinition", "^create .*:VolumeSnapshotClass"},
		},
		{
			path:    "addons.clusterAutoscaler.enabled",
			value:   "true",
			effects: []string{"^create kubernetes:apps/v1:Deployment cluster-autoscaler"},
		},
		{
			path:    "api.dns",
			value:   "[{zoneId: " + rig.PublicZone + "}]",
			effects: []string{reapplied, "^create .*:RecordSet"},
		},
		{
			path:    "network.securityRules",
			value:   "{a: {priority: 300, sources: ['*']}}",
			effects: []string{"^create .*:SecurityRule .*workers-300"},
		},
		{path: "network.serviceEndpoints", value: "[Microsoft.Sql]", effects: []string{"^update .*:Subnet"}},
		{
			path:    "stateStore.allowedCIDRs",
			value:   "[203.0.113.0/24]",
			effects: []string{"^update .*:Subnet", "^update .*:StorageAccount"},
		},
		{
			path:    "stateStore.allowedSubnetIds",
			value:   "[" + rig.Subnet("nodes") + "]",
			effects: []string{"^update .*:StorageAccount"},
		},
		{path: "cloudConfig.rateLimit.readQPS", value: "0.5", effects: []string{reapplied}},
		{path: "cloudConfig.backoff.retries", value: "3", effects: []string{reapplied}},
		{path: "cloudConfig.useInstanceMetadata", value: "true", effects: []string{reapplied}},

		{
			path:    "controlPlane.count",
			value:   "5",
			effects: []string{reapplied, "^create " + vmType + " cluster-control-plane-4"},
		},
		{
			path:    "controlPlane.count",
			value:   "1",
			effects: []string{reapplied, "^delete " + vmType + " cluster-control-plane-1"},
		},
		{
			path:    "controlPlane.size",
			value:   "Standard_D8s_v5",
			effects: []string{reapplied, replacedVM},
		},
		{path: "controlPlane.image", value: newImage, effects: []string{reapplied, replacedVM}},
		{path: "controlPlane.osDisk.sizeGB", value: "256", effects: []string{reapplied, replacedVM}},
		{path: "controlPlane.imagePlan", value: "true", effects: []string{reapplied, replacedVM}},
		{path: "controlPlane.trustedLaunch", value: "true", effects: []string{reapplied, replacedVM}},
		{path: "controlPlane.apiServer.extraArgs", value: "{event-ttl: 2h}", effects: []string{reapplied}},

		{path: "nodePools.general.size", value: "Standard_D8ds_v5", effects: onePool},
		{path: "nodePools.general.zones", value: "[1]", effects: onePool},
		{path: "nodePools.general.image", value: newImage, effects: onePool},
		{path: "nodePools.general.osDisk.sizeGB", value: "256", effects: onePool},
		{path: "nodePools.general.osDisk.ephemeral", value: "true", effects: onePool},
		{
			path:    "nodePools.general.subnetCIDR",
			value:   "10.0.2.0/24",
			effects: append([]string{"^create .*:Subnet"}, onePool...),
		},
		{path: "nodePools.general.dataDisks", value: "{a: {lun: 0, sizeGB: 1, mountPath: /a}}", effects: onePool},
		{path: "nodePools.general.extensions", value: "{a: {publisher: a, type: b, version: '1.0'}}", effects: onePool},
		{
			path: "nodePools.general.keyVaultCertificates",
			value: "[{vaultId: " + rig.Vault + ", urls: ['https://corp.vault.azure.net/secrets/a/" +
				strings.Repeat("0", 32) + "']}]",
			effects: onePool,
		},
		{path: "nodePools.general.spot.enabled", value: "true", effects: onePool},
		{
			path:    "nodePools.auto.spot.maxPrice",
			value:   "0.25",
			effects: []string{"^create .*:VirtualMachineScaleSet cluster-pool-auto-", rolledOut},
		},
		{path: "nodePools.general.count", value: "0", effects: []string{rolledOut}},
		{path: "nodePools.general.rollout.maxSurge", value: "50%", effects: []string{rolledOut}},
		{path: "nodePools.general.rollout.maxUnavailable", value: "1", effects: []string{rolledOut}},
		{path: "nodePools.general.rollout.drainTimeout", value: "1m", effects: []string{rolledOut}},
		{path: "nodePools.auto.minCount", value: "2", effects: []string{rolledOut}},
		{path: "nodePools.auto.maxCount", value: "9", effects: []string{rolledOut}},
	}, exampleEdits()...)

	// These take a single value, go the same way as a sibling above, or need another kind of cluster and are in the
	// tests that have one.
	otherSettings = []string{
		"nodeRelease", "controlPlane.osDisk.ephemeral", "nodePools.os", "network.egress.type",
		"cloudConfig.rateLimit.readBurst", "cloudConfig.rateLimit.writeQPS", "cloudConfig.rateLimit.writeBurst",
		"cloudConfig.backoff.delay",
		"network.existing.controlPlaneSubnetId", "network.existing.nodeSubnetId", "network.existing.routeTableId",
		"nodePools.subnetId",
		"images.etcd", "images.diskDriver", "images.csiProvisioner", "images.csiAttacher", "images.csiResizer",
		"images.csiSnapshotter", "images.csiNodeDriverRegistrar", "images.snapshotController", "images.clusterAutoscaler",
		"images.metricsServer",
		"addons.cilium.chart", "addons.cilium.repository", "addons.cilium.version", "addons.cilium.namespace",
		"addons.cilium.values",
		"nodePools.windows.version", "nodePools.windows.adminPassword", "nodePools.windows.taint",
		"addons.charts", "addons.clusterAutoscaler.extraArgs", "workloadIdentity.identities",
	}
)

// The unit tests check the tags.
var allSettings, _ = change.Settings[spec.Cluster]()

// exampleEdits are those of the pools' settings that have a tag "example".
func exampleEdits() (made []edit) {
	for _, setting := range allSettings {
		key, isOfPool := strings.CutPrefix(setting.Path, "nodePools.NAME.")
		if value := setting.Tag.Get("example"); isOfPool && value != "" {
			e := edit{path: "nodePools.general." + key, value: value, effects: []string{rolledOut}}
			if setting.Does(change.Rolls) {
				e.effects = onePool
			}
			made = append(made, e)
		}
	}
	return made
}

// The other tests hold each edit's effects to its plan.
func TestEachEditDoesWhatItsSettingSays(t *testing.T) {
	for _, e := range edits {
		if e.path == "network.cni" {
			continue // Its tag is of a move between overlay and routes, which has tests of its own.
		}
		path := regexp.MustCompile(`^nodePools\.\w+`).ReplaceAllString(e.path, "nodePools.NAME")
		i := slices.IndexFunc(allSettings, func(setting change.Setting) bool {
			return strings.HasPrefix(setting.Path, path)
		})
		require.GreaterOrEqual(t, i, 0, path)
		says, resizesEtcd := allSettings[i].Does, path == "controlPlane.count"
		assert.Equal(t, says(change.Refused), e.isCreateOnly(), path)
		assert.Equal(t, says(change.Rolls), e.rollsAPool(), path)
		assert.Equal(t, says(change.Replaces), slices.Contains(e.effects, replacedVM), path)
		assert.Equal(t, says(change.Restarts, change.Grows, change.Replaces, change.Restores) || resizesEtcd,
			e.disturbsMembers(), path)
	}
}

// settingPaths lists the leaves of a settings type, leaving pools' names out.
func settingPaths(prefix string, t reflect.Type) (paths []string) {
	if t == reflect.TypeFor[map[string]spec.NodePool]() {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return []string{prefix[1:]}
	}
	for field := range t.Fields() {
		if field.IsExported() {
			paths = append(paths, settingPaths(prefix+"."+field.Tag.Get("json"), field.Type)...)
		}
	}
	return paths
}

func TestEverySettingHasAnEdit(t *testing.T) {
	covered := slices.Clone(otherSettings)
	for _, e := range edits {
		covered = append(covered, regexp.MustCompile(`^nodePools\.\w+`).ReplaceAllString(e.path, "nodePools"))
	}
	assert.ElementsMatch(t, settingPaths("", reflect.TypeFor[spec.Cluster]()), slices.Compact(covered))
}

var harmful = regexp.MustCompile(
	`^(delete|replace)\S* \S+:(Disk|StorageAccount|BlobContainer|PublicIPAddress|ResourceGroup|SelfSignedCert) |` +
		`^(delete|replace)\S* \S+:PrivateKey \S+-(ca|service-accounts|seed)$|` +
		`^\S+ pulumi:providers:kubernetes |^(update|replace) \S+:VirtualMachineScaleSet `)

func (e edit) disturbsMembers() bool { return slices.Contains(e.effects, reapplied) }

func (e edit) reconnects() bool { return slices.Contains(e.effects, reconnected) }

func (e edit) rollsAPool() bool {
	return slices.ContainsFunc(e.effects, func(effect string) bool {
		return strings.Contains(effect, ":VirtualMachineScaleSet ")
	})
}

// Shrinking keeps the disks that it finds in Azure, so only the engine can plan it.
func (e edit) isShrinking() bool { return e.path == "controlPlane.count" && e.value == "1" }

func (e edit) isCreateOnly() bool { return e.effects == nil }

func tryEdits(t *testing.T, stack rig.Stack, name string, made []edit, check func(*testing.T)) {
	var patches []string
	for _, e := range made {
		patches = append(patches, cmp.Or(e.beside, "{}"), e.patch())
	}
	stack.Try(t, func() { t.Run(name, check) }, patches...)
}

// The stack is not protected, so a harmful plan is made and seen instead of refused.
func TestNoEditHarmsAndNoneIsIgnored(t *testing.T) {
	const seed, pairs = 3, 14
	t.Parallel()
	stack := rig.Draft(t, "sandbox")
	stack.Edit(t, rig.NoAddons)
	stack.Edit(t, editBase)
	first, err := modelOf(t, stack, nil)
	require.NoError(t, err)
	before := rig.Draft(t, "sandbox")
	before.Edit(t, rig.NoAddons)
	before.Edit(t, editBase)

	cases, edits := map[string][]edit{"none": nil}, slices.DeleteFunc(slices.Clone(edits), edit.isShrinking)
	for _, e := range edits {
		cases[e.path+"="+e.value] = []edit{e}
	}
	for random := rand.New(rand.NewPCG(seed, 0)); len(cases) <= len(edits)+pairs; {
		if a, b := edits[random.IntN(len(edits))], edits[random.IntN(len(edits))]; a.path != b.path {
			cases[a.path+"+"+b.path] = []edit{a, b}
		}
	}
	for name, made := range cases {
		tryEdits(t, stack, name, made, func(t *testing.T) {
			edited, err := modelOf(t, stack, first)
			var printed strings.Builder
			code := cli.Run(t.Context(), []string{"diff", "--format=json", before.File(), stack.File()}, &printed, io.Discard)
			assert.Equal(t, err != nil, code == 1, "lazuli diff must refuse what the program does")
			if !slices.ContainsFunc(made, edit.isCreateOnly) {
				require.NoError(t, err)
				assert.Equal(t, len(made) == 0, len(edited.changes()) == 0, edited.changes())
				checkPlan(t, edited.changes(), made)
				checkSummary(t, printed.String(), edited.changes())
				return
			}
			require.Error(t, err)
			checkRefusal(t, err.Error(), made)
		})
	}
}

// Only a real preview has the provider's diffs, and the unknown values that can make it replace what an update would
// not.
func TestTheEngineAgreesOnAllEditsTogether(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.MakeEstate(t)
	stack.Edit(t, editBase)
	stack.Up().Must(t)
	stack.PutBlob(t, "backups/20260102T030405Z", "a backup")
	among := func(wanted func(edit) bool) []edit {
		return slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !wanted(e) })
	}
	for name, made := range map[string][]edit{
		"all but shrinking":      among(func(e edit) bool { return !e.isCreateOnly() && !e.isShrinking() }),
		"shrinking":              among(edit.isShrinking),
		"DNS servers alone":      among(func(e edit) bool { return e.path == "network.dnsServers" }),
		"all that spare members": among(func(e edit) bool { return !e.isCreateOnly() && !e.disturbsMembers() }),
	} {
		tryEdits(t, stack, name, made, func(t *testing.T) { checkPlan(t, stack.Changes(t, "preview"), made) })
	}
	// The addresses that other edits give are not in that subnet.
	fixed := among(func(e edit) bool { return e.isCreateOnly() && e.path != "network.controlPlaneSubnetCIDR" })
	tryEdits(t, stack, "create-only", fixed, func(t *testing.T) {
		checkRefusal(t, stack.Pulumi("preview").MustFail(t), fixed)
	})
}

// checkSummary holds what lazuli diff says to what the program does.
func checkSummary(t *testing.T, printed string, changes []rig.Change) {
	var summary outline.Summary
	require.NoError(t, json.Unmarshal([]byte(printed), &summary))
	assert.Equal(t, len(changes) == 0, len(summary.Changes) == 0)
	does := func(pattern string) bool {
		return slices.ContainsFunc(changes, func(each rig.Change) bool { return regexp.MustCompile(pattern).MatchString(each.String()) })
	}
	says := func(pool string, actions ...outline.Action) bool {
		return slices.ContainsFunc(summary.Steps, func(step outline.Step) bool {
			return step.Pool == pool && slices.Contains(actions, step.Action)
		})
	}
	assert.Equal(t, does(replacedVM), says("", outline.Replace), printed)
	assert.Equal(t, does(reapplied), says("", outline.Add, outline.Restart, outline.Replace, outline.Restore), printed)
	for _, pool := range []string{"general", "auto"} {
		if !says(pool, outline.Remove) {
			assert.Equal(t, does("^delete .*:VirtualMachineScaleSet cluster-pool-"+pool), says(pool, outline.Replace), printed)
		}
	}
}

func checkRefusal(t *testing.T, failure string, made []edit) {
	for _, e := range made {
		if e.isCreateOnly() {
			assert.Contains(t, failure,
				fmt.Sprintf("%s: %q: the cluster was created with %q", e.path, strings.ReplaceAll(e.value, ",", ""),
					e.was))
		}
	}
}

func checkPlan(t *testing.T, changes []rig.Change, made []edit) {
	var plan []string
	for _, change := range changes {
		if !slices.ContainsFunc(made, edit.reconnects) || !regexp.MustCompile(reconnected).MatchString(change.String()) {
			assert.NotRegexp(t, harmful, change.String())
		}
		plan = append(plan, change.String())
	}
	for _, e := range made {
		for _, effect := range e.effects {
			assert.True(t, slices.ContainsFunc(plan, regexp.MustCompile(effect).MatchString),
				"%s: nothing matches %q in %q", e.path, effect, plan)
		}
	}
	if !slices.ContainsFunc(made, edit.rollsAPool) {
		assert.NotContains(t, strings.Join(plan, "\n"), ":VirtualMachineScaleSet ", "the pools must be left alone")
	}
	if !slices.ContainsFunc(made, edit.disturbsMembers) {
		assert.False(t,
			slices.ContainsFunc(plan, regexp.MustCompile(`^replace \S+ cluster-control-plane-`).MatchString),
			"the members must be left alone: %q", plan)
	}
}

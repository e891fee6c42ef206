package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const plain = `config:
  azure-native:location: westeurope
  lazuli:cluster:
    kubernetesVersion: 1.37.3
    api: {allowedCIDRs: [203.0.113.0/24]}
`

func written(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "Pulumi.dev.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func with(settings string) string { return plain + "    " + settings + "\n" }

func replaced(from, to string) string { return strings.Replace(plain, from, to, 1) }

func serverFlag(flag string) string {
	return with("controlPlane: {apiServer: {extraArgs: {" + flag + "}}}")
}

func TestEachMistakeIsNamedByItsCause(t *testing.T) {
	for content, want := range map[string]string{
		serverFlag("cloud-provider: external"):                  `cloud-provider: "external": with Kubernetes 1.37, kube-apiserver has no such flag`,
		serverFlag("event-tll: 1h"):                             "did you mean event-ttl?",
		serverFlag("enable-admission-plugins: PodPreset"):       "PodPreset is not among the admission plugins of Kubernetes 1.37",
		serverFlag("feature-gates: TTLAfterFinished=true"):      "TTLAfterFinished is not among the feature gates",
		serverFlag("audit-webhook-config-file: /etc/hook.yaml"): "no setting can put this file on the control plane",
		serverFlag("audit-policy-file: /etc/audit.yaml"):        "give the policy itself in controlPlane.apiServer.auditPolicy",
		with("etcd: {extraArgs: {enable-v2: true}}"):            "etcd has no such flag",
		strings.Replace(serverFlag("oidc-client-id: a"), "api: {", "api: {authentication: {jwt: [{issuerURL: 'https://a', audiences: [b]}]}, ",
			1): "refuses this beside api.authentication.jwt",

		replaced("westeurope", "China North 3"):                     "only Azure's public cloud",
		replaced("westeurope", "usgovvirginia"):                     "only Azure's public cloud",
		plain + "  azure-native:environment: usgovernment":          "only Azure's public cloud",
		with("controlPlane: {size: Standard_B1ls}"):                 "needs at least 2 vCPU and 2 GiB",
		with("controlPlane: {size: Standard_B2ats_v2}"):             "needs at least 2 vCPU and 2 GiB",
		with("controlPlane: {size: Standard_DS1_v2}"):               "needs at least 2 vCPU and 2 GiB",
		with("nodePools: {a: {size: Standard_B1ls}}"):               "a worker needs at least 1 vCPU and 1 GiB",
		plain + "nodePools: {a: {}}":                                "nodePools: nothing reads this key at the margin; indent it under config: and lazuli:cluster:",
		plain + "  nodePools: {a: {}}":                              "all of Lazuli's go under lazuli:cluster",
		plain + "---\n" + plain:                                     "Pulumi reads nothing after this line",
		plain + "  cluster: {}":                                     "this repeats lazuli:cluster",
		replaced("config", "confg"):                                 "did you mean config?",
		replaced("lazuli:", "shop:"):                                "shop:cluster: the file has this key, but Lazuli reads its settings from lazuli:cluster",
		with("nodePools: {a: {taints: [{key: a, effect: Never}]}}"): `nodePools.a.taints[0]: give a single value, such as "dedicated=batch:NoSchedule"`,
		with("nodePools: {a: {labels: [a=b]}}"):                     "give keys and values, such as {team: shop}",
		with("nodePools: [general]"):                                "give keys and values, such as {general: {count: 3}}",
		with("controlPlane: {zones: 1}"):                            "give a list, such as [1, 2, 3]",
	} {
		code, _, printed := run(t, "validate", written(t, content))
		assert.Equal(t, 1, code, content)
		assert.Contains(t, printed, want)
		assert.Equal(t, 2, strings.Count(printed, "\n"), "a mistake has one line: %s", printed)
	}
}

func TestWhatCanHardlyBeMeantIsWarnedOf(t *testing.T) {
	for content, want := range map[string]string{
		replaced("westeurope", "westeurop"):                       "this region is unknown to Lazuli, and works only if it is a new one; did you mean westeurope?",
		replaced("203.0.113.0/24", "192.168.1.20/32"):             "no public range may reach it",
		with("network: {serviceEndpoints: [Microsoft.Keyvault]}"): "did you mean Microsoft.KeyVault?",
		with("controlPlane: {zones: [1, 2]}"):                     "use three zones",
		with("etcd: {backup: {every: 1d, keep: 1 hour}}"):         "only one backup is kept",
	} {
		for _, command := range []string{"validate", "plan"} {
			code, _, printed := run(t, command, written(t, content))
			assert.Equal(t, 0, code, printed)
			assert.Contains(t, printed, want)
		}
	}
}

func TestSpellingsThatPlanAlike(t *testing.T) {
	for typed, meant := range map[string]string{
		replaced("api: {", "api: {extraSANs: [Kube.Example.com], "):          replaced("api: {", "api: {extraSANs: [kube.example.com], "),
		with("mirrors: {registries: {Quay.IO: {endpoint: 'https://a'}}}"):    with("mirrors: {registries: {quay.io: {endpoint: 'https://a'}}}"),
		with("etcd: {backup: {every: 90 minutes, keep: 1w2d}}"):              with("etcd: {backup: {every: 1h30m, keep: 216h}}"),
		with("nodePools: {a: {spot: true, repair: false}}"):                  with("nodePools: {a: {spot: {enabled: true}, repair: {enabled: false}}}"),
		with("addons: {azureDisk: false}\n    rotate: {admin: 0}"):           with("addons: {azureDisk: {enabled: false}}"),
		"shared: &zones [1, 2, 3]\n" + with("controlPlane: {zones: *zones}"): with("controlPlane: {zones: [1, 2, 3]}"),
	} {
		code, printed, problems := run(t, "diff", written(t, typed), written(t, meant))
		assert.Equal(t, 0, code, problems)
		assert.Equal(t, "No setting changes.\n", printed, typed)
	}
}

func TestAFileWithSecretsPlans(t *testing.T) {
	const secret = "{secure: v1}"
	code, printed, warnings := run(t, "plan", written(t, strings.NewReplacer("SECRET", secret, "203.0.113.0/24", secret+", "+secret).Replace(
		with("ssh: {publicKeys: [SECRET]}\n    trustedCAs: [SECRET]\n    nodePools: {a: {size: SECRET}}"))))
	assert.Contains(t, warnings, "ssh.publicKeys[0] is secret")
	assert.NotContains(t, warnings, "error:")
	assert.Equal(t, 0, code)
	assert.Contains(t, printed, "VirtualMachineScaleSet")
	code, _, warnings = run(t, "plan", written(t, with("nodePools: {a: {os: windows, windows: {adminPassword: "+secret+"}}}")))
	assert.Equal(t, 0, code, warnings)
}

// thin keeps each key of a block with the given chance.
func thin(node *yaml.Node, random *rand.Rand, chance float64) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	kept := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Content: node.Content}
	if node.Kind == yaml.MappingNode {
		kept.Content = nil
		for pair := range slices.Chunk(node.Content, 2) {
			if key := pair[0].Value; key == "kubernetesVersion" || key == "api" || key == "allowedCIDRs" || random.Float64() < chance {
				kept.Content = append(kept.Content, pair[0], thin(pair[1], random, (1+chance)/2))
			}
		}
	}
	return kept
}

func TestWhateverValidatesAlsoPlans(t *testing.T) {
	const seed, wanted = 20, 40
	content, err := os.ReadFile("../deploy/example/example.yaml")
	require.NoError(t, err)
	var every yaml.Node
	require.NoError(t, yaml.Unmarshal(content, &every))
	random, planned := rand.New(rand.NewPCG(seed, 0)), 0
	for tries := 0; planned < wanted && tries < 100*wanted; tries++ {
		settings := thin(every.Content[0], random, random.Float64()/2)
		settings.Style = yaml.FlowStyle
		text, err := yaml.Marshal(settings)
		require.NoError(t, err)
		file := written(t, fmt.Sprintf("config: {azure-native:location: westeurope, lazuli:cluster: %s}", text))
		if code, _, _ := run(t, "validate", file); code == 0 {
			code, _, printed := run(t, "plan", file)
			require.Equal(t, 0, code, "%s\n%s", text, printed)
			planned++
		}
	}
	assert.Equal(t, wanted, planned)
}

package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const (
	azureRegistry = "corpimages.azurecr.io"

	publicReader     = "example.com/reader:1"
	azureReader      = azureRegistry + "/reader:1"
	privateCAsReader = "registry.private.test/reader:1"
)

func newSandboxForWorkloads(t *testing.T) rig.Sandbox {
	s := newSandbox(t, "--kubernetes="+rig.Kubernetes)
	s.MakeEstate(t)
	s.LoadProgram(t, "tests/e2e/reader", publicReader, azureReader, privateCAsReader)
	return s
}

func TestWorkloads(t *testing.T) {
	c := startIn(t, newSandboxForWorkloads(t), "network: {policy: false}")
	c.scenario(t, "Access", cluster.switchAccess)
	c.scenario(t, "Tuning", cluster.switchTuningAndOutbound)
	checkNoLinkLocalPacket(t, c.Sandbox)
}

// readerPod is labelled as on AKS.
func readerPod(name, image, account, url string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {azure.workload.identity/use: "true"}},
		spec: {serviceAccountName: %s, restartPolicy: Never,
		containers: [{name: reader, image: %q, imagePullPolicy: Always, args: [%q]}]}}`, name, account, image, url)
}

// read returns what the reader has printed, or why its image could not be pulled.
func read(t *testing.T, s rig.Sandbox, image, account, url string) (outcome string) {
	name := fmt.Sprint("reader-", time.Now().UnixNano())
	s.Apply(t, readerPod(name, image, account, url))
	defer s.Kubectl("delete", "pod/"+name, "--wait=false").Must(t)
	rig.Eventually(t, 2*time.Minute, func() error {
		status := rig.Decode[corev1.Pod](t, s.Kubectl("get", "pod/"+name, "--output=json")).Status
		for _, container := range status.ContainerStatuses {
			if waiting := container.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "ImagePull") {
				outcome = waiting.Message
				return nil
			} else if container.State.Terminated != nil {
				outcome = s.Kubectl("logs", name).Must(t)
				return nil
			}
		}
		return fmt.Errorf("%s is %s", name, status.Phase)
	})
	return outcome
}

func addAccount(t *testing.T, s rig.Sandbox, name, clientID string) {
	s.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount,
		metadata: {name: %s, annotations: {azure.workload.identity/client-id: %q}}}`, name, clientID))
}

const guardedPods = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec: {podSelector: {matchLabels: {app: closed}}, policyTypes: [Ingress]}
---
apiVersion: v1
kind: Pod
metadata: {name: closed, labels: {app: closed}}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: a, image: busybox, command: [sh, -c, "echo reached >/tmp/index.html; httpd -f -p 8080 -h /tmp"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: caller}
spec: {terminationGracePeriodSeconds: 0, containers: [{name: a, image: busybox, command: [sleep, "3600"]}]}
`

func (c cluster) switchAccess(t *testing.T) {
	const noToken, refusedPull = "Check pod configuration", "Unauthorized"
	store, worker := c.store(t), rig.Names(c.Nodes(t, general))[0]
	blob := c.storeURL(t) + "/records/cluster.json"
	c.Apply(t, guardedPods)
	defer c.Kubectl("delete", "pod/closed", "pod/caller").Must(t)
	c.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/closed", "pod/caller").Must(t)
	call := func(url string) rig.Command {
		return c.Kubectl("exec", "caller", "--", "timeout", "3", "wget", "-qO-", "--header=Metadata: true", url)
	}
	closed := "http://" + c.Kubectl("get", "pod/closed", "--output=jsonpath={.status.podIP}").Must(t) + ":8080"
	checkOff := func(t *testing.T) {
		assert.Contains(t, read(t, c.Sandbox, azureReader, "default", blob), refusedPull)
		assert.Contains(t, read(t, c.Sandbox, publicReader, "default", blob), noToken)
		assert.Equal(t, "reached\n", call(closed).Must(t))
	}
	rig.Step(t, "without the settings", checkOff)

	token, workers := c.newToken(t), c.processes(t, rig.Names(c.Nodes(t, general))...)
	c.during(t, "on", noFailure, func(t *testing.T) {
		c.up(t, `{network: {policy: true}, containerRegistryIds: [`+rig.Registry+`],
			workloadIdentity: {enabled: true, identities: {shop: {namespace: default, serviceAccount: shop}}}}`)
		assert.Equal(t, workers, c.processes(t, rig.Names(c.Nodes(t, general))...))
		assert.True(t, c.takesToken(t, token))
	})
	outputs := rig.Decode[struct {
		OIDCIssuerURL      string
		WorkloadIdentities map[string]struct{ ClientID, PrincipalID string }
	}](t, c.Pulumi("stack", "output", "--json"))
	t.Run("a pod from the registry reads a blob, and another's account is refused", func(t *testing.T) {
		identity := outputs.WorkloadIdentities["shop"]
		c.Put(t, store.ID+"/providers/Microsoft.Authorization/roleAssignments/00000000-0000-4000-8000-000000000001",
			"properties: {principalType: ServicePrincipal, principalId: "+identity.PrincipalID+", roleDefinitionId: "+
				"/providers/Microsoft.Authorization/roleDefinitions/2a2b9908-6ea1-4ae2-8e65-a410df84e7d1}")
		addAccount(t, c.Sandbox, "shop", identity.ClientID)
		addAccount(t, c.Sandbox, "thief", identity.ClientID)
		assert.Contains(t, read(t, c.Sandbox, azureReader, "thief", blob), "AADSTS700213")
		awaitRead(t, c.Sandbox, azureReader, blob, `"generation"`)
	})
	t.Run("a pod gets what it would on AKS", c.checkInjection)
	t.Run("only the issuer's documents are public", func(t *testing.T) {
		get := func(url string) rig.Command { return c.Exec("curl", "-sSf", url) }
		assert.JSONEq(t, c.Kubectl("get", "--raw=/openid/v1/jwks").Must(t), get(outputs.OIDCIssuerURL+"openid/v1/jwks").Must(t))
		for _, url := range []string{strings.TrimSuffix(outputs.OIDCIssuerURL, "/") + "?restype=container&comp=list", blob} {
			assert.Regexp(t, "error: 40[13]", get(url).MustFail(t))
		}
	})
	t.Run("the registry takes upstream's credential provider too", func(t *testing.T) { c.checkUpstreamsProvider(t, worker) })
	t.Run("the policy holds, and so does the firewall", func(t *testing.T) {
		assert.Contains(t, call(closed).MustFail(t), "Connection refused")
		c.awaitShop(t)
		metadata := c.Shell(worker, `. /etc/lazuli/environment && printf %s "${LAZULI_METADATA_URL:?}"`).Must(t)
		assert.Contains(t, call(metadata+"/metadata/instance?api-version=2021-02-01").MustFail(t), "exit code 143")
	})

	token = c.newToken(t)
	c.during(t, "off", noFailure, func(t *testing.T) {
		c.up(t, "{network: {policy: false}, containerRegistryIds: null, workloadIdentity: null}")
		assert.True(t, c.takesToken(t, token))
		checkOff(t)
		assert.Len(t, c.Resources(t, "/storageAccounts"), 1)
	})
	c.checkSettled(t, 3, 2)
}

// awaitRead outlasts the delay of a new role.
func awaitRead(t *testing.T, s rig.Sandbox, image, url, want string) {
	rig.Eventually(t, 90*time.Second, func() error {
		if got := read(t, s, image, "shop", url); !strings.Contains(got, want) {
			return fmt.Errorf("the reader got: %s", got)
		}
		return nil
	})
}

func (c cluster) checkInjection(t *testing.T) {
	create := c.Kubectl("create", "--dry-run=server", "--output=json", "--filename=-")
	create.Stdin = `{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {azure.workload.identity/use: "true"}, annotations: {
		azure.workload.identity/skip-containers: "x; skipped", azure.workload.identity/service-account-token-expiration: "7200"}},
		spec: {serviceAccountName: shop, automountServiceAccountToken: false, initContainers: [{name: first, image: a}],
		containers: [{name: skipped, image: a}, {name: own, image: a, env: [{name: AZURE_CLIENT_ID, value: mine}]}]}}`
	pod := rig.Decode[corev1.Pod](t, create).Spec
	first, skipped, own := pod.InitContainers[0], pod.Containers[0], pod.Containers[1]
	require.Len(t, first.Env, 4)
	assert.Equal(t, []corev1.EnvVar{
		{Name: "AZURE_TENANT_ID", Value: first.Env[1].Value},
		{Name: "AZURE_FEDERATED_TOKEN_FILE", Value: "/var/run/secrets/azure/tokens/azure-identity-token"},
		{Name: "AZURE_AUTHORITY_HOST", Value: "https://login.microsoftonline.com/"},
	}, first.Env[1:])
	assert.Equal(t, append([]corev1.EnvVar{{Name: "AZURE_CLIENT_ID", Value: "mine"}}, first.Env[1:]...), own.Env)
	assert.Empty(t, skipped.Env)
	assert.Empty(t, skipped.VolumeMounts)
	assert.Equal(t, new(int64(7200)), pod.Volumes[0].Projected.Sources[0].ServiceAccountToken.ExpirationSeconds)
}

func (c cluster) checkUpstreamsProvider(t *testing.T, worker string) {
	program := filepath.Join(rig.Checkout(), "bin", "tests", "acr-credential-provider")
	c.Program("go", "-C", "sandbox/tools/kube37", "build", "-ldflags=-s -w", "-o", program,
		"sigs.k8s.io/cloud-provider-azure/cmd/acr-credential-provider").Must(t)
	c.Install(t, worker, program)
	// The image's variables keep it from the link-local address.
	ask := c.Shell(worker, `set -ae; . /etc/lazuli/environment; test "${IDENTITY_ENDPOINT:?}"
		field() { grep "\"$1\"" /etc/lazuli/config.json | cut -d'"' -f4; }
		printf '{"useManagedIdentityExtension": true, "userAssignedIdentityID": "%s", "tenantId": "%s"}' \
			$(field clientId) $(field tenantId) >/tmp/azure.json
		acr-credential-provider /tmp/azure.json`)
	ask.Stdin = fmt.Sprintf(
		`{"apiVersion": "credentialprovider.kubelet.k8s.io/v1", "kind": "CredentialProviderRequest", "image": %q}`, azureReader)
	login := rig.Decode[struct {
		Auth map[string]struct{ Username, Password string }
	}](t, ask).Auth[azureRegistry]
	var granted struct {
		Token string `json:"access_token"`
	}
	require.NoError(t, json.Unmarshal([]byte(c.Shell(worker, fmt.Sprintf(
		"curl -sSf -u %s:%s 'https://%s/oauth2/token?service=%[3]s&scope=repository:reader:pull'",
		login.Username, login.Password, azureRegistry)).Must(t)), &granted))
	assert.Contains(t, c.Shell(worker, "curl -sSf -H 'Authorization: Bearer "+granted.Token+"' https://"+azureRegistry+
		"/v2/reader/manifests/1").Must(t), "layers")
}

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestRotation(t *testing.T) {
	c := start(t, "workloadIdentity: {enabled: true}")
	c.Apply(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: holder}, spec: {selector: {matchLabels: {app: holder}},
		template: {metadata: {labels: {app: holder}}, spec: {terminationGracePeriodSeconds: 0,
		containers: [{name: a, image: busybox, command: [sleep, "86400"]}]}}}}`)
	checkObjects, firstToken, firstKubeconfig := c.plant(t), c.newToken(t), c.keepKubeconfig(t)
	backup := strings.TrimSpace(c.Lazuli("backup").Must(t))

	rig.Step(t, "AdminAndSecrets", c.rotateAdminAndSecrets)
	rig.Step(t, "TokensAndCAs", c.rotateTokensAndAuthorities)
	rig.Step(t, "Restore", func(t *testing.T) {
		c.up(t, restoreFrom(backup))
		checkObjects(t)
		assert.Contains(t, c.storedSecret(t), "secretbox:v1:lazuli-2:")
		assert.False(t, c.takesToken(t, firstToken))
		c.checkDistrusted(t, firstKubeconfig)
		c.checkOneAuthority(t)
		c.awaitShop(t)
		c.checkSettled(t, 3, 2)
	})
}

func (c cluster) server(t *testing.T) string {
	return c.Kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}").Must(t)
}

func (c cluster) newToken(t *testing.T) string {
	return strings.TrimSpace(c.Kubectl("create", "token", "default", "--duration=8h").Must(t))
}

func (c cluster) takesToken(t *testing.T, token string) bool {
	review := c.Kubectl("create", "--filename=-", "--output=jsonpath={.status.authenticated}")
	review.Stdin = "{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: " + token + "}}"
	return review.Must(t) == "true"
}

// checkPublishedKeys wants Entra ID to find the same keys as the API server trusts.
func (c cluster) checkPublishedKeys(t *testing.T, count int) {
	type keySet struct{ Keys []struct{ Kid, N string } }
	issuer := strings.TrimSpace(c.Pulumi("stack", "output", "oidcIssuerURL").Must(t))
	published := rig.Decode[keySet](t, c.Exec("curl", "-sSf", issuer+"openid/v1/jwks")).Keys
	assert.Len(t, published, count)
	assert.ElementsMatch(t, rig.Decode[keySet](t, c.Kubectl("get", "--raw", "/openid/v1/jwks")).Keys, published)
}

// keepKubeconfig returns the flag for a copy of the present one.
func (c cluster) keepKubeconfig(t *testing.T) string {
	copied := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(copied, []byte(c.Kubectl("config", "view", "--raw").Must(t)), 0o600))
	return "--kubeconfig=" + copied
}

// checkDistrusted wants the API to refuse the certificate of a former kubeconfig, in a call that works with the present one.
func (c cluster) checkDistrusted(t *testing.T, former string) {
	t.Helper()
	call := func(kubeconfig string) rig.Command {
		return c.Kubectl(kubeconfig, "--insecure-skip-tls-verify", "--server="+c.server(t), "get", "nodes")
	}
	call(c.keepKubeconfig(t)).Must(t)
	assert.Regexp(t, "Unauthorized|provide credentials|tls: unknown certificate authority", call(former).MustFail(t))
}

func (c cluster) storedSecret(t *testing.T) string {
	return c.Shell(members(1)[0], "etcdctl get /registry/secrets/default/planted").Must(t)
}

// killWhile ends an update once a member has a file, and has the next one finish the phase.
func (c cluster) killWhile(t *testing.T, edit, member, script string) {
	update := c.startUp(t, edit)
	update.Until(t, func() bool {
		_, err := c.Shell(member, script).Try()
		return err == nil
	})
	update.Kill(t)
	c.Pulumi("cancel", "--yes").Must(t)
	c.Up().Must(t)
	c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
}

func (c cluster) rotateAdminAndSecrets(t *testing.T) {
	former, workers := c.keepKubeconfig(t), c.processes(t, rig.Names(c.Nodes(t, general))...)
	rig.Step(t, "a colleague has no rights until they are bound", func(t *testing.T) {
		guest := c.Lazuli("kubeconfig", "--as=ada", "--group=ops", "--for=2h").Must(t)
		require.NoError(t, os.WriteFile(filepath.Join(c.Home, "kubeconfig"), []byte(guest), 0o600))
		assert.Contains(t, c.Kubectl("get", "pods").MustFail(t), `User "ada" cannot list`)
		c.Kubectl(former, "create", "clusterrolebinding", "ops", "--clusterrole=cluster-admin", "--group=ops").Must(t)
	})
	c.during(t, "one update, killed once", noFailure, func(t *testing.T) {
		c.killWhile(t, "rotate: {admin: 1, secretsKey: 1}", members(2)[1], "test -e /var/lib/lazuli/begun-keys.json")
	})
	c.SaveKubeconfig(t)
	assert.Contains(t, c.Kubectl(former, "get", "nodes").MustFail(t), "rotate.admin has retired this kubeconfig")
	assert.Contains(t, c.storedSecret(t), "secretbox:v1:lazuli-2:")
	for _, member := range members(3) {
		assert.NotContains(t, c.Shell(member, "cat /etc/kubernetes/apiserver/encryption.yaml").Must(t), "lazuli-1")
	}
	assert.Equal(t, workers, c.processes(t, rig.Names(c.Nodes(t, general))...))
	c.checkSettled(t, 3, 2)
}

func (c cluster) rotateTokensAndAuthorities(t *testing.T) {
	const edit = "rotate: {serviceAccountKey: 1, certificateAuthorities: 1}"
	former, token := c.keepKubeconfig(t), c.newToken(t)
	addon := c.Kubectl("get", "--namespace=kube-system", "deployment/metrics-server", "--output=jsonpath={.metadata.uid}")
	addonBefore := addon.Must(t)
	for _, phase := range []string{"phase 1 of 3", "phase 2 of 3"} {
		c.during(t, phase, noFailure, func(t *testing.T) {
			c.Edit(t, edit)
			assert.Contains(t, c.Up().Must(t), "rotate.certificateAuthorities, "+phase)
		})
		c.SaveKubeconfig(t)
		assert.Contains(t, c.Lazuli("status").Must(t), "rotate.serviceAccountKey, "+phase)
		assert.True(t, c.takesToken(t, token))
		c.checkPublishedKeys(t, 2)
	}
	c.during(t, "phase 3, killed once", noFailure, func(t *testing.T) {
		c.killWhile(t, edit, members(1)[0], "! grep -q phase /var/lib/lazuli/begun-keys.json")
	})
	c.SaveKubeconfig(t)
	assert.False(t, c.takesToken(t, token))
	c.checkPublishedKeys(t, 1)
	assert.True(t, c.takesToken(t,
		c.Kubectl("exec", "deployment/holder", "--", "cat", "/var/run/secrets/kubernetes.io/serviceaccount/token").Must(t)))
	c.checkDistrusted(t, former)
	assert.Equal(t, addonBefore, addon.Must(t))
	c.checkOneAuthority(t)
	c.awaitKubelets(t)
	rig.Eventually(t, 2*time.Minute, func() error {
		_, err := c.Kubectl("top", "nodes").Try()
		return err
	})
	assert.NotContains(t, c.Lazuli("status").Must(t), "Under way")
	c.checkSettled(t, 3, 2)
}

// checkOneAuthority looks wherever a CA is trusted.
func (c cluster) checkOneAuthority(t *testing.T) {
	const begin = "BEGIN CERTIFICATE"
	for _, node := range rig.Names(c.Nodes(t, "")) {
		for path := range strings.FieldsSeq(c.Shell(node, "find /etc/kubernetes/pki -name '*ca.crt'").Must(t)) {
			assert.Equal(t, 1, strings.Count(c.Shell(node, "cat "+path).Must(t), begin), "%s on %s", path, node)
		}
	}
	for configMap, count := range map[string]int{"kube-root-ca.crt": 1, "extension-apiserver-authentication": 2} {
		data := c.Kubectl("get", "--namespace=kube-system", "configmap/"+configMap, "--output=jsonpath={.data}").Must(t)
		assert.Equal(t, count, strings.Count(data, begin), configMap)
	}
}

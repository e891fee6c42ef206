package e2e_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func selfSigned(t *testing.T, host string) tls.Certificate {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{
		DNSNames:  []string{host},
		NotBefore: time.Now().Add(-time.Minute),
		NotAfter:  time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return tls.Certificate{PrivateKey: key, Leaf: leaf}
}

func (c cluster) checkSignIn(t *testing.T) {
	// Every name under sandbox.test leads to this address of the sandbox.
	const host, address, issuerURL = "issuer.sandbox.test", "198.18.0.1:8443", "https://issuer.sandbox.test:8443"
	dir, identity := t.TempDir(), selfSigned(t, host)
	key := identity.PrivateKey.(*rsa.PrivateKey)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: identity.Leaf.Raw})
	issuer := c.Exec(c.Build(t, "tests/e2e/issuer"), address, issuerURL).Prepare(t.Context())
	issuer.Stdin = nil
	input, err := issuer.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, issuer.Start())
	defer func() { _, _ = input.Close(), issuer.Wait() }() // A failure has shown in the sign-in.
	_, err = fmt.Fprintf(input, "%q\n", append(pem.EncodeToMemory(&pem.Block{
		Type:  "RSA PRIVATE KEY",
		Bytes: x509.MarshalPKCS1PrivateKey(key),
	}), certificate...))
	require.NoError(t, err)

	c.up(t, fmt.Sprintf(
		"api: {authentication: {jwt: [{issuerURL: %q, audiences: [kube], groupsClaim: groups, certificateAuthority: %q}]}}", issuerURL, certificate))
	kubeconfig := c.Pulumi("stack", "output", "userKubeconfig").Must(t)
	assert.Equal(t, strings.TrimSpace(kubeconfig), strings.TrimSpace(c.Lazuli("kubeconfig", "--user").Must(t)))
	assert.NotRegexp(t, "client-key|client-certificate|token:|secret", kubeconfig)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), []byte(kubeconfig), 0o600))

	// The real plugin would open a browser.
	as := func(audience string, args ...string) rig.Command {
		token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
			"iss":    issuerURL,
			"aud":    audience,
			"sub":    "someone",
			"groups": []string{"system:masters"},
			"exp":    time.Now().Add(time.Hour).Unix(),
		}).SignedString(key)
		require.NoError(t, err)
		plugin := fmt.Sprintf(`#!/bin/sh
			[ "$1 $2 $3" = "get-token --oidc-issuer-url=%s --oidc-client-id=kube" ] &&
			echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}'`, issuerURL, token)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "kubectl-oidc_login"), []byte(plugin), 0o700))
		return c.Exec(append([]string{
			"sh", "-c", `PATH="$0:$PATH" exec kubectl --kubeconfig="$0/kubeconfig" "$@"`, dir,
		}, args...)...)
	}
	var who string
	rig.Eventually(t, time.Minute, func() (err error) {
		who, err = as("kube", "auth", "whoami").Try()
		return err
	})
	assert.Regexp(t, `(?s)oidc:someone.*oidc:system:masters`, who)
	assert.Contains(t, as("kube", "get", "secret/audited").MustFail(t), `User "oidc:someone" cannot get`)
	assert.Contains(t, as("another", "get", "secret/audited").MustFail(t), "You must be logged in")

	c.Kubectl("create", "secret", "generic", "audited", "--from-literal=text="+secretText).Must(t)
	var audited strings.Builder
	for _, member := range members(3) {
		audited.WriteString(c.Shell(member, "grep audited /var/log/kubernetes/audit.log || true").Must(t))
	}
	assert.Regexp(t, `"verb":"get".*"username":"oidc:someone".*"code":403`, audited.String())
	assert.Contains(t, audited.String(), `"verb":"create"`)
	assert.NotContains(t, audited.String(), "requestObject")
}

package e2e_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/smallstep/pkcs7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func (c cluster) testTrust(t *testing.T) {
	workers, member := rig.Names(c.Nodes(t, general)), members(1)[0]
	rig.Step(t, "bad joins are refused and logged", func(t *testing.T) { c.checkJoins(t, workers, member) })
	rig.Step(t, "a worker's identity reads its config and no more", func(t *testing.T) {
		status := func(machine, audience, arguments string) string {
			return c.asMachine(machine, audience, "call -o /dev/null -w '%{http_code}' "+arguments).Must(t)
		}
		list := func(container string) string {
			return "'" + c.storeURL(t) + "/" + container + "?restype=container&comp=list'"
		}
		assert.Equal(t, "200", status(workers[0], storage, list("nodes")))
		assert.Equal(t, "403",
			status(workers[0], storage, "-X PUT -d x -H x-ms-blob-type:BlockBlob "+c.storeURL(t)+"/nodes/x"))
		for _, container := range []string{"secrets", "backups", "records"} {
			assert.Equal(t, []string{"403", "200"}, []string{
				status(workers[0], storage, list(container)), status(member, storage, list(container)),
			}, container)
		}
		write := "-X PATCH -d {} '" + management + c.Resources(t, "/virtualMachineScaleSets")[0].ID[1:] +
			"?api-version=2023-03-01'"
		assert.Equal(t, []string{"403", "200"}, []string{
			status(workers[0], management, write), status(member, management, write),
		})
	})
	rig.Step(t, "a worker cannot reach etcd", func(t *testing.T) {
		connects := func(machine string, port int) string {
			return c.Shell(machine,
				fmt.Sprintf("curl -sk -m 3 -o /dev/null -w '%%{num_connects}' https://10.0.0.6:%d || true", port)).Must(t)
		}
		assert.Equal(t, "1", connects(workers[0], 6443))
		for _, port := range []int{2379, 2380} {
			assert.Equal(t, []string{"0", "1"}, []string{connects(workers[0], port), connects(member, port)})
		}
	})
	rig.Step(t, "a pod cannot reach the metadata service", func(t *testing.T) {
		url := c.Shell(workers[0], `. /etc/lazuli/environment && printf %s "${LAZULI_METADATA_URL:?}"`).Must(t)
		c.Shell(workers[0], askMetadata("instance?")).Must(t)
		assert.Contains(t,
			c.Kubectl("exec", "deployment/shop", "--", "wget", "-T3", "-O-", url+"/metadata/instance").MustFail(t),
			"timed out")
		assert.Contains(t,
			c.Kubectl("run", "host", "--image=busybox", `--overrides={"spec": {"hostNetwork": true}}`).MustFail(t),
			"violates PodSecurity")
	})
	rig.Step(t, "a stranger cannot reach the API", func(t *testing.T) {
		from := func(address, url string) rig.Command {
			return c.Exec("curl", "-sSk", "-m", "3", "--interface", address, url)
		}
		const deployer, stranger = "203.0.113.10", "192.0.2.10"
		api := strings.TrimSpace(c.Pulumi("stack", "output", "apiEndpoint").Must(t)) + "/readyz"
		assert.Equal(t, "ok", from(deployer, api).Must(t))
		assert.Equal(t, "open\n", from(stranger, c.shopURL).Must(t))
		assert.Regexp(t, "timed out|Timeout", from(stranger, api).MustFail(t))
	})
}

type joinRequest struct {
	CSR, Document []byte
}

// newJoin returns a request with a document that Azure made on the machine for a new key.
func (c cluster) newJoin(t *testing.T, machine string) (request joinRequest) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	request.CSR, err = x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	require.NoError(t, err)
	publicKey, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(t, err)
	sum := sha256.Sum256(publicKey)
	request.Document = rig.Decode[struct{ Signature []byte }](t,
		c.Shell(machine,
			askMetadata(fmt.Sprintf("attested/document?nonce=%010d", binary.BigEndian.Uint64(sum[:])%1e10)))).Signature
	return request
}

// resigned is the request with its document edited, and signed by someone who only claims to be Azure.
func (r joinRequest) resigned(t *testing.T, edits ...string) joinRequest {
	original, err := pkcs7.Parse(r.Document)
	require.NoError(t, err)
	signed, err := pkcs7.NewSignedData([]byte(strings.NewReplacer(edits...).Replace(string(original.Content))))
	require.NoError(t, err)
	forger := selfSigned(t, "metadata.azure.com")
	signed.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA256)
	require.NoError(t, signed.AddSigner(forger.Leaf, forger.PrivateKey, pkcs7.SignerInfoConfig{}))
	r.Document, err = signed.Finish()
	require.NoError(t, err)
	return r
}

func (c cluster) checkJoins(t *testing.T, workers []string, member string) {
	url := "https://" + naming.APIHost("sandbox") + ":6444/v1/join"
	own := c.newJoin(t, workers[0])
	encode := func(request joinRequest) string {
		body, err := json.Marshal(request)
		require.NoError(t, err)
		return string(body)
	}
	for reason, body := range map[string]string{
		"a live node is already named": encode(own),
		"signature is wrong": encode(joinRequest{
			own.CSR, bytes.Replace(own.Document, []byte(`"server"`), []byte(`"forged"`), 1),
		}),
		"signer is not trusted":       encode(own.resigned(t)),
		"is stale":                    encode(own.resigned(t, time.Now().UTC().Format("/06 "), "/01 ")),
		"another subscription":        encode(own.resigned(t, `"subscriptionId":"5`, `"subscriptionId":"6`)),
		"made for another key":        encode(joinRequest{c.newJoin(t, workers[0]).CSR, own.Document}),
		"no such instance":            encode(c.newJoin(t, member)),
		"not that of the attested VM": encode(c.newJoin(t, workers[1])),
		"unexpected EOF":              "{",
		"request body too large":      encode(joinRequest{CSR: make([]byte, 40<<10)}),
	} {
		post := c.Shell(workers[0], "curl -sSk --data-binary @- "+url)
		post.Stdin = body
		assert.Contains(t, post.Must(t), reason)
		var logged string
		for _, member := range members(3) {
			logged += c.Shell(member, "journalctl --sync && journalctl --output=cat --unit=lazuli-node").Must(t)
		}
		assert.Regexp(t, "join refused .*"+reason, logged)
	}
	assert.Contains(t, c.Shell(workers[0], "curl -sSk -d x '"+url+"?[1-100]'").Must(t), "too many requests")
}

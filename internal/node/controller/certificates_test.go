package controller

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

func TestAKubeletMayServeOnlyAsItself(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	machine := azure.Machine{Name: "one", Address: netip.MustParseAddr("10.0.128.4")}
	for _, c := range []struct{ node, host, address, refusal string }{
		{"one", "one", "10.0.128.4", ""},
		{"two", "one", "10.0.128.4", "is not this node"},
		{"one", "kubernetes.default", "10.0.128.4", `the name "kubernetes.default"`},
		{"one", "one", "10.0.0.4", "the address 10.0.0.4"},
	} {
		request, err := certutil.MakeCSR(key, new(pki.NodeSubject(c.node)), []string{c.host},
			[]net.IP{net.ParseIP(c.address)})
		require.NoError(t, err)
		if err := checkServingRequest(request, machine); c.refusal == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}

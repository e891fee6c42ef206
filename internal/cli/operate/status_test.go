package operate

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
)

func TestAPoolInAnotherStackIsJudgedByItsVersion(t *testing.T) {
	guest := func(pool, version string) Node {
		return Node{Pool: pool, Machine: "running", InAnotherStack: true, UpToDate: true, Kubernetes: version}
	}
	status := Status{Nodes: []Node{
		{Machine: "running", UpToDate: true, Kubernetes: "1.37.3"},
		guest("current", "1.37.3"), guest("unasked", ""), guest("behind", "1.36.8"), guest("behind", "1.36.8"),
	}}
	status.judgeNodes()
	assert.Equal(t, []string{
		"pool behind runs another version of Kubernetes than the control plane; run pulumi up on its own stack",
	}, status.Problems)
	assert.False(t, status.Nodes[4].UpToDate)
}

func TestAReadyNodeWithAFullDiskIsAProblem(t *testing.T) {
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items": [
			{"metadata": {"name": "well"}, "status": {"conditions": [{"type": "DiskPressure", "status": "False"}]}},
			{"metadata": {"name": "full"}, "status": {"conditions": [{"type": "DiskPressure", "status": "True"}]}}]}`)
	}))
	defer api.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})
	key, err := keyutil.MarshalPrivateKeyToPEM(api.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	config, err := yaml.Marshal(kubeconfig.New("dev", kubeconfig.Cluster{Server: api.URL, CA: certificate},
		kubeconfig.User{Certificate: certificate, Key: key}))
	require.NoError(t, err)

	status := Status{Nodes: []Node{{Name: "well"}, {Name: "full"}}}
	status.askAPI(t.Context(), string(config))
	assert.Equal(t, []string{"full is short of disk space, and takes no pods; free some, or raise osDisk.sizeGB"}, status.Problems)
}

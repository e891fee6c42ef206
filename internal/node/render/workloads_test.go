package render_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func renderedFile(t *testing.T, config nodeconfig.Config, pattern string) []byte {
	files, err := render.Files(config, machine)
	require.NoError(t, err)
	i := slices.IndexFunc(files, func(file render.File) bool { return regexp.MustCompile(pattern).MatchString(file.Path) })
	require.GreaterOrEqual(t, i, 0, pattern)
	return files[i].Content
}

func TestAUsersKubeletFieldsAreLaidOverLazulis(t *testing.T) {
	worker := stored(t, "worker")
	worker.Pool.Kubelet = []byte(`{"kubeReserved": {"memory": "1Gi"}, "podPidsLimit": 1000}`)
	var config kubeletv1.KubeletConfiguration
	require.NoError(t, yaml.Unmarshal(renderedFile(t, worker, `kubelet.*\.yaml$`), &config))
	assert.Equal(t, map[string]string{"cpu": "140m", "memory": "1Gi"}, config.KubeReserved)
	assert.Equal(t, new(int64(1000)), config.PodPidsLimit)
	assert.True(t, config.ServerTLSBootstrap)

	worker.Pool.Kubelet = []byte(`{"fromALaterKubelet": true}`)
	_, err := render.Files(worker, machine)
	assert.ErrorContains(t, err, "fromALaterKubelet")
}

func TestNoAuditPolicyLogsASecretsBody(t *testing.T) {
	member := stored(t, "member")
	member.ControlPlane.AuditPolicy = []byte(`{"rules": [{"level": "RequestResponse"}]}`)
	var policy struct {
		Rules []struct {
			Level     string
			Resources []struct{ Resources []string }
		}
	}
	require.NoError(t, yaml.Unmarshal(renderedFile(t, member, "audit"), &policy))
	assert.Equal(t, "[{Metadata [{[secrets serviceaccounts/token]} {[tokenreviews]}]} {RequestResponse []}]",
		fmt.Sprint(policy.Rules))
}

func TestTheProxyAndTheCAsReachEachProgram(t *testing.T) {
	member := stored(t, "member")
	member.Proxy, member.TrustedCAs = nodeconfig.Proxy{URL: "http://proxy:3128", Bypass: []string{".corp"}}, "a CA"
	dir := layout.Outbound(member)[layout.CADirVariable]
	assert.Equal(t, "a CA", string(renderedFile(t, member, dir)))
	kubeadm, err := render.Kubeadm(member, machine, "")
	require.NoError(t, err)
	assert.Contains(t, string(kubeadm), "hostPath: "+dir)
	controller, err := render.CloudController(member, machine)
	require.NoError(t, err)
	for _, content := range [][]byte{controller, renderedFile(t, member, `containerd\.service$`)} {
		for _, want := range []string{
			dir, member.Proxy.URL, ",169.254.0.0/16,", "," + member.Cluster.ServiceCIDR.String() + ",.corp",
			"," + member.Cluster.APIAddress.String() + ",",
		} {
			assert.Contains(t, string(content), want)
		}
	}
}

func TestWorkloadIdentityKeepsTheFormerIssuerAndTheUsersGates(t *testing.T) {
	member := stored(t, "member")
	member.ControlPlane.WorkloadIssuer, member.ControlPlane.WorkloadIdentity = "https://published/", true
	member.ControlPlane.APIServerArgs = map[string]string{"feature-gates": "Mine=true"}
	for version, gates := range map[string]string{"1.35.0": "Mine=true,MutatingAdmissionPolicy=true", "1.36.0": "Mine=true"} {
		member.Cluster.KubernetesVersion = version
		kubeadm, err := render.Kubeadm(member, machine, "")
		require.NoError(t, err)
		assert.Contains(t, string(kubeadm), "value: "+gates+"\n")
		assert.Regexp(t, `name: service-account-issuer\s+value: https://published/\n`, string(kubeadm))
	}
	assert.Contains(t, string(renderedFile(t, member, "kube-apiserver")), "issuer=https://kubernetes.default.svc")
	member.ControlPlane.WorkloadIdentity = false
	assert.Contains(t, string(renderedFile(t, member, "kube-apiserver")), "issuer=https://published/")
}

package agent

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const self, other = "prod-cp-0", "prod-cp-1"

// testMember is the first of three, running on the fakes.
type testMember struct {
	*upkeep
	host  *fakeMachine
	etcd  *fakeEtcd
	blobs fakeStore
}

// withMember runs a test on a fake clock, with a member that has booted and reported once.
func withMember(t *testing.T, test func(*testing.T, testMember)) {
	synctest.Test(t, func(t *testing.T) {
		machine, store := newFakeMachine(t), fakeStore{map[string][]byte{}, map[string]map[string]string{}}
		members := &fakeEtcd{machine: machine, down: map[string]bool{}}
		client := fakeAPI()
		config := memberConfig(t, machine, store)
		n := node{
			dependencies: dependencies{
				system: system{machine}, store: store,
				connectEtcd: func(nodeconfig.Member, []nodeconfig.Member) (etcdCluster, error) { return members, nil },
				connectAPI:  func() (kubernetes.Interface, error) { return client, nil },
			},
			config: config, machine: render.Machine{Name: self, Address: config.ControlPlane.Members[0].Address},
		}
		require.NoError(t, n.applyMember(t.Context()))
		m := testMember{&upkeep{
			node:     n,
			members:  members,
			client:   client,
			backups:  &backupSchedule{node: n, members: members, client: client},
			services: &serviceWatch{},
			workers:  &workerWatch{},
			volumes:  &volumeWatch{},
			faults:   new(memberFaults),
		}, machine, members, store}
		require.NoError(t, m.runOnce(t.Context()))
		machine.events = nil
		test(t, m)
	})
}

// fakeAPI does without field management, whose set-up takes a second, and so only accepts the roles and
// policies that are applied.
func fakeAPI() *fake.Clientset {
	client := fake.NewSimpleClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: self}})
	client.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.GetResource().Group != "", nil, nil
	})
	return client
}

func memberConfig(t *testing.T, machine *fakeMachine, store fakeStore) nodeconfig.Config {
	stored, err := os.ReadFile("../../../nodeconfig/testdata/format1/member.json")
	require.NoError(t, err)
	config, err := nodeconfig.Decode[nodeconfig.Config](stored)
	require.NoError(t, err)

	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	key, err := pki.ParseKey(keyPEM)
	require.NoError(t, err)
	authority, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "ca"}, key)
	require.NoError(t, err)
	certificate, err := certutil.EncodeCertificates(authority)
	require.NoError(t, err)
	pair := nodeconfig.KeyPair{Certificate: string(certificate), Key: string(keyPEM)}
	secrets, err := nodeconfig.Encode(nodeconfig.PKI{Cluster: pair, ServiceAccountKey: pair.Key, Seed: pair.Key})
	require.NoError(t, err)
	// The agent keeps a current credential. A new one has an RSA key, which takes longer to make than all the rest.
	for _, path := range []string{layout.KubeletCredential, layout.CloudControllerCredential, layout.AgentCredential} {
		require.NoError(t, host.WriteFile(machine.Path(path), slices.Concat(certificate, keyPEM), 0o600))
	}

	config.Cluster.CA, config.Cluster.KubernetesVersion = pair.Certificate, "1.36.8"
	config.Software = nodeconfig.Software{} // Nothing is downloaded.
	own := config.ControlPlane
	own.PKIURL, own.EtcdTag = "secrets/"+nodeconfig.FileName(secrets), "v3.6.15"
	own.Backups = nodeconfig.Backups{URL: "backups", EverySeconds: 900, KeepSeconds: 3600}
	store.blobs[own.PKIURL] = secrets
	return config
}

// apply brings the member to an edited copy of its first config.
func (m testMember) apply(t *testing.T, edit func(*nodeconfig.Config)) error {
	n := m.node
	n.config.ControlPlane = new(*n.config.ControlPlane)
	edit(&n.config)
	return n.applyMember(t.Context())
}

func (m testMember) heartbeat(t *testing.T) heartbeat.Beat {
	beats, err := heartbeat.Decode(m.blobs.metadata[m.config.ControlPlane.RecordsURL])
	require.NoError(t, err)
	require.Contains(t, beats, self)
	return beats[self]
}

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// begunKeysFile has the keys that this member has begun to take, whether or not it came up. It is absent until a rotation.
const begunKeysFile = layout.StateDir + "/begun-keys.json"

// readState is zero for a file that does not exist.
func readState[T any](s system, path string) (state T, exists bool, err error) {
	content, err := os.ReadFile(s.Path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return state, false, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &state)
	}
	return state, true, err
}

func writeState[T any](s system, path string, state T) error {
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return host.WriteFile(s.Path(path), content, 0o644)
}

// checkKeyStep guards against a program that found no heartbeats, and so took the cluster for a new one.
func checkKeyStep(has, wanted nodeconfig.Keys) error {
	if wanted.Admin < has.Admin || wanted.Secrets < has.Secrets ||
		wanted.ServiceAccounts.To < has.ServiceAccounts.To || wanted.Authorities.To < has.Authorities.To {
		return fmt.Errorf("this would bring a retired key back; raise the numbers under rotate to those of %+v", has)
	}
	if !rotation.Agree(has.ServiceAccounts, wanted.ServiceAccounts) || !rotation.Agree(has.Authorities, wanted.Authorities) {
		return fmt.Errorf("going from the keys %+v to %+v would skip a phase; wait a minute, and run pulumi up again", has,
			wanted)
	}
	return nil
}

// beginKeys stops the member before its keys change. etcd reads its CAs only when it starts, and the API server its keys.
func (n node) beginKeys(ctx context.Context) error {
	keys := n.config.ControlPlane.Keys
	if keys == (nodeconfig.Keys{}) && !host.Exists(n.Path(begunKeysFile)) {
		return nil
	}
	if err := writeState(n.system, begunKeysFile, keys); err != nil {
		return err
	}
	return n.marks().Once("keys", fmt.Sprint(keys), func() error {
		if n.manifest(etcdPod) == nil {
			return nil
		}
		return n.stopInGoodOrder(ctx)
	})
}

func (n node) fetchPKI(ctx context.Context) (nodeconfig.PKI, error) {
	return azure.Fetch[nodeconfig.PKI](ctx, n.store, n.config.ControlPlane.PKIURL)
}

func (n node) installKeys(ctx context.Context) error {
	secrets, err := n.fetchAndCheckKeys(ctx)
	if err != nil {
		return err
	}
	files, err := pki.Files(secrets, n.config.ControlPlane.Keys)
	if err != nil {
		return err
	}
	// kubeadm would refuse to go on with them.
	if former, err := os.ReadFile(n.Path(layout.PKIDir + "/ca.key")); err == nil && string(former) != files["ca.key"] {
		if err := n.removeLeaves(); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := host.WriteFile(n.Path(filepath.Join(layout.PKIDir, name)), []byte(content), 0o600); err != nil {
			return err
		}
	}
	seeds, err := n.secretsKeyToStartOn(ctx)
	if err != nil {
		return err
	}
	return errors.Join(n.installSecretsKey(secrets, seeds), writeState(n.system, secretsKeyFile, seeds),
		n.recordHeldKeys(secrets))
}

func (s system) removeLeaves() (err error) {
	for _, leaf := range kubeadmLeaves {
		for _, ending := range []string{".crt", ".key"} {
			err = errors.Join(err, os.RemoveAll(s.Path(layout.PKIDir+"/"+leaf+ending)))
		}
	}
	for _, user := range kubeadmUsers {
		err = errors.Join(err, os.RemoveAll(s.Path(kubeconfigOf(user))))
	}
	return err
}

// distrustForExtensions also follows a restore, which brings the former CAs back.
func (n node) distrustForExtensions(ctx context.Context) error {
	authorities := n.config.ControlPlane.Keys.Authorities
	if authorities.To == 0 {
		return nil
	}
	secrets, secretsErr := n.fetchPKI(ctx)
	client, err := n.connectAPI()
	if err := errors.Join(secretsErr, err); err != nil {
		return err
	}
	var retired string
	for generation, each := range pki.AllAuthorities(secrets) {
		if !slices.Contains(rotation.Trusted(authorities), generation) {
			retired += each.Cluster.Certificate + each.FrontProxy.Certificate
		}
	}
	return retry.Poll(ctx, 2*time.Minute, func() error {
		return kube.DistrustForExtensions(ctx, client, func(ca string) bool { return strings.Contains(retired, ca) })
	})
}

// refuse answers the API server's question about a former administrator.
func refuse(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(authorizationv1.SubjectAccessReview{ // With no answer it refuses too.
		TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.SchemeGroupVersion.String(), Kind: "SubjectAccessReview"},
		Status: authorizationv1.SubjectAccessReviewStatus{
			Denied: true,
			Reason: "rotate.admin has retired this kubeconfig; get the stack's present one",
		},
	})
}

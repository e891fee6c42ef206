package agent

import (
	"context"
	"encoding/pem"
	"errors"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// settleKeys brings pods and Secrets to the keys that all members have taken. What is left to do follows from the record in
// etcd, so it also serves after a kill or a restore.
func (c *cluster) settleKeys(ctx context.Context, n node) error {
	keys := n.config.ControlPlane.Keys
	if keys == (nodeconfig.Keys{}) {
		return nil
	}
	settled, err := kube.SettledKeys(ctx, c.client)
	if err != nil {
		return err
	}
	// This step comes before the first install of kube-proxy. Until then the cluster has never had other keys.
	_, err = c.client.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
	if apierrors.IsNotFound(err) && settled == (nodeconfig.Keys{}) {
		settled.Authorities, settled.ServiceAccounts = keys.Authorities, keys.ServiceAccounts
	}

	var steps []step
	if !slices.Contains(rotation.Trusted(settled.Authorities), keys.Authorities.To) {
		steps = append(steps, step{"give pods the new CA", c.restartMembersPods})
	}
	if rotation.InUse(settled.ServiceAccounts) != rotation.InUse(keys.ServiceAccounts) {
		steps = append(steps, step{"give pods new tokens", c.renewTokens})
	}
	if settled.Secrets != keys.Secrets {
		steps = append(steps, step{"store Secrets under the new key", func(ctx context.Context) error {
			return c.rewriteSecrets(ctx, n)
		}})
	}
	return runSteps(ctx, append(steps,
		step{"record the keys", func(ctx context.Context) error {
			return retry.Poll(ctx, time.Minute, func() error { return kube.RecordKeys(ctx, c.client, keys) })
		}},
		step{"drop the former key for Secrets", func(ctx context.Context) error {
			return n.awaitSecretsKey(ctx,
				func(key nodeconfig.Rotation) bool { return key == nodeconfig.Rotation{To: keys.Secrets} })
		}},
	)...)
}

// restartMembersPods leaves those on workers to the pools' roll.
func (c *cluster) restartMembersPods(ctx context.Context) error {
	err := retry.Every(ctx, 2*time.Second, 10*time.Minute, func() error {
		return kube.CheckPodsGet(ctx, c.client, c.config.Cluster.CA)
	})
	if err != nil {
		return err
	}
	var members []string
	for _, member := range c.config.ControlPlane.Members {
		members = append(members, member.Name)
	}
	return kube.RestartPods(ctx, c.client, members)
}

func (c *cluster) renewTokens(ctx context.Context) error {
	trusted, err := os.ReadFile(c.Path(layout.PKIDir + "/sa.pub"))
	signer, _ := pem.Decode(trusted)
	if signer == nil {
		return errors.Join(errors.New("sa.pub has no key"), err)
	}
	keyID := rotation.TokenKeyID(signer.Bytes)
	// The controller manager fills in a token that is missing.
	err = retry.Patiently(ctx, 5*time.Minute, func() error {
		return kube.EditSecrets(ctx, c.client, func(secret *corev1.Secret) bool {
			signedBy, _ := pki.ReadToken(secret.Data[corev1.ServiceAccountTokenKey])
			delete(secret.Data, corev1.ServiceAccountTokenKey)
			return secret.Type == corev1.SecretTypeServiceAccountToken && signedBy != keyID
		})
	})
	if err != nil {
		return err
	}
	return kube.RenewTokens(ctx, c.client, c.nodes, keyID)
}

func (c *cluster) rewriteSecrets(ctx context.Context, n node) error {
	generation := n.config.ControlPlane.Keys.Secrets
	members, err := n.etcdMembers()
	if err == nil {
		err = n.awaitSecretsKey(ctx, func(key nodeconfig.Rotation) bool { return rotation.InUse(key) == generation })
	}
	if err != nil {
		return err
	}
	return retry.Patiently(ctx, 10*time.Minute, func() error {
		if err := kube.EditSecrets(ctx, c.client, func(*corev1.Secret) bool { return true }); err != nil {
			return err
		}
		// The former key goes next, so etcd's own word is asked for.
		return members.CheckSecrets(ctx, pki.SecretsPrefix(generation))
	})
}

package pki

import (
	"cmp"
	"fmt"
	"path"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func pick[T any](first T, later []T, generation int) (found T, err error) {
	if generation > len(later) {
		return found, fmt.Errorf("the PKI document has no generation %d", generation)
	}
	return append([]T{first}, later...)[generation], nil
}

// AllAuthorities lists them by generation.
func AllAuthorities(secrets nodeconfig.PKI) []nodeconfig.Authorities {
	first := nodeconfig.Authorities{Cluster: secrets.Cluster, Etcd: secrets.Etcd, FrontProxy: secrets.FrontProxy}
	return append([]nodeconfig.Authorities{first}, secrets.LaterAuthorities...)
}

// Files are a member's CAs and the keys of its tokens, by their names in kubeadm's folder. A file of certificates or
// public keys has all that are trusted, and first the one whose private key is beside it.
func Files(secrets nodeconfig.PKI, keys nodeconfig.Keys) (map[string]string, error) {
	files := map[string]string{}
	keepFirst := func(name, content string) { files[name] = cmp.Or(files[name], content) }
	for _, generation := range rotation.Trusted(keys.Authorities) {
		authorities, err := pick(AllAuthorities(secrets)[0], secrets.LaterAuthorities, generation)
		if err != nil {
			return nil, err
		}
		keepFirst(path.Base(layout.SigningCA), authorities.Cluster.Certificate)
		for name, pair := range map[string]nodeconfig.KeyPair{
			"ca":             authorities.Cluster,
			"etcd/ca":        authorities.Etcd,
			"front-proxy-ca": authorities.FrontProxy,
		} {
			files[name+".crt"] += pair.Certificate
			keepFirst(name+".key", pair.Key)
		}
	}
	for _, generation := range rotation.Trusted(keys.ServiceAccounts) {
		key, err := pick(secrets.ServiceAccountKey, secrets.LaterServiceAccountKeys, generation)
		if err != nil {
			return nil, err
		}
		public, err := publicKeyPEM([]byte(key))
		if err != nil {
			return nil, fmt.Errorf("the service-account key: %w", err)
		}
		files["sa.pub"] += string(public)
		keepFirst("sa.key", key)
	}
	return files, nil
}

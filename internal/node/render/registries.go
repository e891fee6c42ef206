package render

import (
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1 "k8s.io/kubelet/config/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

const (
	// AzureRegistries matches the hosts of Azure's container registries.
	AzureRegistries = "*.azurecr.io"
	// RegistryLogin is the agent's command that the kubelet runs for them.
	RegistryLogin = "registry-login"

	credentialProviderPath = "/etc/kubernetes/credential-providers.yaml"
)

// renderCredentialProvider is for every worker, so that a registry takes only a role, and no roll.
func (c renderer) renderCredentialProvider(files *fileSet) {
	files.yaml("kubelet", credentialProviderPath, kubeletv1.CredentialProviderConfig{
		TypeMeta: metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1", Kind: "CredentialProviderConfig"},
		Providers: []kubeletv1.CredentialProvider{{
			Name:                 path.Base(layout.Program(c.Config, layout.Agent)),
			Args:                 []string{RegistryLogin},
			APIVersion:           "credentialprovider.kubelet.k8s.io/v1",
			MatchImages:          []string{AzureRegistries},
			DefaultCacheDuration: &metav1.Duration{Duration: time.Hour},
		}},
	})
}

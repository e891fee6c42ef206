package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	provider "k8s.io/kubelet/pkg/apis/credentialprovider/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
)

// logInToRegistry is the kubelet's credential provider.
func (s system) logInToRegistry(ctx context.Context) error {
	config, err := s.readConfig(layout.Config)
	if err != nil {
		return err
	}
	identity, err := azure.Identity(config.Azure.ClientID)
	if err != nil {
		return err
	}
	return provideCredentials(os.Stdin, os.Stdout, func(host string) (string, error) {
		return azure.RegistryPassword(ctx, identity, config.Azure.TenantID, host)
	})
}

func provideCredentials(in io.Reader, out io.Writer, passwordFor func(host string) (string, error)) error {
	var request provider.CredentialProviderRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return err
	}
	host, _, _ := strings.Cut(request.Image, "/")
	// The pattern is well formed. A pod's author chooses the host, and no other may be sent the token.
	if isAzures, _ := path.Match(render.AzureRegistries, host); !isAzures || strings.ContainsAny(host, "@#?:") {
		return fmt.Errorf("%q is not in an Azure container registry", request.Image)
	}
	password, err := passwordFor(host)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(provider.CredentialProviderResponse{
		TypeMeta:     metav1.TypeMeta{APIVersion: provider.SchemeGroupVersion.String(), Kind: "CredentialProviderResponse"},
		CacheKeyType: provider.RegistryPluginCacheKeyType,
		Auth: map[string]provider.AuthConfig{
			host: {Username: azure.RegistryUser, Password: password},
			// The kubelet tries this second, so that a registry which is open to all needs no role.
			render.AzureRegistries: {},
		},
	})
}

package components

import (
	"encoding/base64"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
)

func (k clusterKeys) kubeconfig(
	endpoint pulumi.StringOutput, inputs bindings, user func() kubeconfig.User,
) pulumi.StringOutput {
	var server, ca string
	inputs[&server], inputs[&ca] = endpoint, bundle(k.authorities, k.inForce.Authorities)
	return inputs.then(func() (string, error) {
		content, err := yaml.Marshal(kubeconfig.New(k.clusterName, kubeconfig.Cluster{
			Server: server,
			CA:     []byte(ca),
		}, user()))
		return string(content), err
	})
}

func (k clusterKeys) adminKubeconfig(endpoint pulumi.StringOutput) pulumi.StringOutput {
	var certificate, key string
	return secret(k.kubeconfig(endpoint, bindings{
		&certificate: k.admin.certificate,
		&key:         k.admin.key,
	}, func() kubeconfig.User {
		return kubeconfig.User{Certificate: []byte(certificate), Key: []byte(key)}
	}))
}

func (k clusterKeys) userKubeconfig(endpoint pulumi.StringOutput, issuers []spec.JWT) pulumi.StringOutput {
	if len(issuers) == 0 {
		return pulumi.String("").ToStringOutput()
	}
	issuer := issuers[0]
	args := []string{
		"get-token",
		"--oidc-issuer-url=" + issuer.IssuerURL,
		"--oidc-client-id=" + issuer.Audiences[0], "--oidc-extra-scope=profile", "--oidc-extra-scope=email",
	}
	if issuer.CertificateAuthority != "" {
		args = append(args,
			"--certificate-authority-data="+base64.StdEncoding.EncodeToString([]byte(issuer.CertificateAuthority)))
	}
	// The CA's certificate counts as secret only because it was made from a secret.
	return pulumi.Unsecret(k.kubeconfig(endpoint, bindings{}, func() kubeconfig.User {
		return kubeconfig.User{Exec: &kubeconfig.Exec{
			APIVersion:      "client.authentication.k8s.io/v1",
			Command:         "kubectl-oidc_login",
			Args:            args,
			InteractiveMode: "IfAvailable",
			InstallHint:     "Install kubelogin, from https://github.com/int128/kubelogin: kubectl krew install oidc-login",
		}}
	})).(pulumi.StringOutput)
}

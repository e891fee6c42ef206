package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

func (p *NodePool) isWindows() bool { return p.settings.OS == spec.Windows }

// signIn is how a person gets onto a pool's workers.
type signIn struct {
	// fingerprints change with the keys or the password, and are not secret.
	fingerprints []string
	// password is for Windows.
	password pulumi.StringOutput
}

func (p *NodePool) newSignIn(ctx *pulumi.Context, name string) error {
	if !p.isWindows() {
		p.signIn.fingerprints = p.host.common.SSH.PublicKeys
		return nil
	}
	err := ctx.Log.Warn(
		"no Windows pool has ever been booted, on Azure or elsewhere; try this one on a cluster that you can lose",
		&pulumi.LogArgs{
			Resource: p,
		})
	if err != nil {
		return err
	}
	if given := p.settings.Windows.AdminPassword; given != "" {
		fingerprint, err := p.hashSecret(given)
		p.signIn = signIn{[]string{fingerprint}, secret(pulumi.String(given).ToStringOutput())}
		return err
	}
	// The provider makes no plain random bytes, and a key is as good. The ending gives it the kinds of character that
	// Azure asks for.
	key, err := newCurveKey(ctx, name+"-password", pulumi.Parent(p))
	if err == nil {
		p.signIn.password = secret(mapString(key.PrivateKeyPem, func(key string) (string, error) {
			return digest.Of(key)[:40] + "Aa1-", nil
		}))
	}
	return err
}

// windowsConfiguration turns Windows Update off, which would restart workers without a drain.
func windowsConfiguration() compute.WindowsConfigurationArgs {
	return compute.WindowsConfigurationArgs{
		ProvisionVMAgent:       pulumi.Bool(true),
		EnableAutomaticUpdates: pulumi.Bool(false),
	}
}

// bootExtension never fails its scale set. As on Linux, the rollout asks a worker that has not registered why.
func bootExtension() compute.VirtualMachineScaleSetExtensionTypeArgs {
	return compute.VirtualMachineScaleSetExtensionTypeArgs{
		Name:                    pulumi.String(naming.WindowsBootExtension),
		Publisher:               pulumi.String("Microsoft.Compute"),
		Type:                    pulumi.String(naming.WindowsScriptExtension),
		TypeHandlerVersion:      pulumi.String("1.10"),
		AutoUpgradeMinorVersion: pulumi.Bool(true),
		SuppressFailures:        pulumi.Bool(true),
		Settings:                pulumi.StringMap{"commandToExecute": pulumi.String(bootscript.RunCustomData)},
	}
}

package components

import (
	"encoding/base64"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

const adminUser = "lazuli"

func imageReference(ctx *pulumi.Context, image string) compute.ImageReferenceArgs {
	if urn, isURN := marketplace.Parse(image); isURN {
		reference := compute.ImageReferenceArgs{
			Publisher: pulumi.String(urn.Publisher),
			Offer:     pulumi.String(urn.Offer),
			Sku:       pulumi.String(urn.SKU),
			Version:   pulumi.String(urn.Version),
		}
		// The update will look the version up, once it knows the location.
		if urn.Version == marketplace.Latest && ctx.DryRun() && !engine.IsOffline(ctx) {
			reference.Version = engine.Unknown()
		}
		return reference
	}
	switch folded := strings.ToLower(image); {
	case strings.HasPrefix(folded, "/communitygalleries/"):
		return compute.ImageReferenceArgs{CommunityGalleryImageId: pulumi.String(image)}
	case strings.HasPrefix(folded, "/sharedgalleries/"):
		return compute.ImageReferenceArgs{SharedGalleryImageId: pulumi.String(image)}
	}
	return compute.ImageReferenceArgs{Id: settingInput(image)}
}

func purchasePlan(image string, hasPlan bool) compute.PlanPtrInput {
	if !hasPlan {
		return nil
	}
	urn := strings.Split(image, ":")
	return compute.PlanArgs{
		Publisher: pulumi.String(urn[0]),
		Product:   pulumi.String(urn[1]),
		Name:      pulumi.String(urn[2]),
	}
}

func securityProfile(trustedLaunch bool) compute.SecurityProfilePtrInput {
	if !trustedLaunch {
		return nil
	}
	return compute.SecurityProfileArgs{
		SecurityType: pulumi.String("TrustedLaunch"),
		UefiSettings: compute.UefiSettingsArgs{SecureBootEnabled: pulumi.Bool(true), VTpmEnabled: pulumi.Bool(true)},
	}
}

func inBase64(script pulumi.StringOutput) pulumi.StringOutput {
	return mapString(script, func(script string) (string, error) {
		return base64.StdEncoding.EncodeToString([]byte(script)), nil
	})
}

func encryptedWith(setID pulumi.StringInput) compute.DiskEncryptionSetParametersPtrInput {
	if setID == nil {
		return nil
	}
	return compute.DiskEncryptionSetParametersArgs{Id: setID}
}

// terminateNotice holds a machine's deletion back until its agent approves, for five minutes at most.
func terminateNotice() compute.ScheduledEventsProfileArgs {
	return compute.ScheduledEventsProfileArgs{
		TerminateNotificationProfile: compute.TerminateNotificationProfileArgs{
			Enable:           pulumi.Bool(true),
			NotBeforeTimeout: pulumi.String("PT5M"),
		},
	}
}

// sshKeys are those of all Linux machines.
type sshKeys []pulumi.StringInput

// newSSHKeys settles who may sign in to the machines. Azure demands a key, so without the user's
// there is one that nobody is given.
func newSSHKeys(ctx *pulumi.Context, s planeScope) (sshKeys, error) {
	if keys := s.args.Common.SSH.PublicKeys; len(keys) > 0 {
		return sshKeys(pulumi.ToStringArray(keys)), nil
	}
	unused, err := newRSAKey(ctx, s.name+"-ssh", s.parent)
	if err != nil {
		return nil, err
	}
	return sshKeys{unused.PublicKeyOpenssh}, nil
}

func (keys sshKeys) signIn() compute.LinuxConfigurationArgs {
	var authorized compute.SshPublicKeyTypeArray
	for _, key := range keys {
		authorized = append(authorized, compute.SshPublicKeyTypeArgs{
			Path:    pulumi.String("/home/" + adminUser + "/.ssh/authorized_keys"),
			KeyData: mapString(key, func(key string) (string, error) { return strings.TrimSpace(key), nil }),
		})
	}
	return compute.LinuxConfigurationArgs{
		DisablePasswordAuthentication: pulumi.Bool(true),
		Ssh:                           compute.SshConfigurationArgs{PublicKeys: authorized},
	}
}

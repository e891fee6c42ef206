package components

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/oidc"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// clusterKeys is the keys that make a cluster the same cluster.
//
// The stack keeps every generation, so a rotation deletes nothing that is protected. Backups need the former seeds.
type clusterKeys struct {
	clusterName string
	inForce     nodeconfig.Keys
	admin       keyPair
	// authorities has the cluster's CA, and tokenKeys the public key of service accounts' tokens, by generation.
	authorities, tokenKeys []pulumi.StringOutput
	// document is the encoded, secret [nodeconfig.PKI].
	document pulumi.StringOutput
}

func newClusterKeys(ctx *pulumi.Context, s planeScope, watch *monitor.Monitor) (keys clusterKeys, err error) {
	inForce := watch.Keys
	keys = clusterKeys{clusterName: s.args.Common.Name, inForce: inForce}
	wanted, inputs := s.args.Common.Rotate, bindings{}
	// Until a member has a generation, its number can be taken back, which deletes it.
	had, _ := watch.Before.Keys(watch.Wanted.Members)
	opts := func(isInUse bool) pulumi.ResourceOption {
		return pulumi.Composite(s.parent, protection(new(isInUse && *s.args.Common.Protect)))
	}
	authorities := make([]nodeconfig.Authorities, wanted.CertificateAuthorities+1)
	tokenKeys, seeds := make([]string, wanted.ServiceAccountKey+1), make([]string, wanted.SecretsKey+1)

	stored := storedKeys{planeScope: s}
	stored.documents, stored.unreadable = watch.StoredKeys()
	var adminSigner keyPair
	for generation := range authorities {
		parts, err := stored.newAuthorities(ctx, generation, opts(generation <= had.Authorities.To))
		if err != nil {
			return keys, err
		}
		for i, part := range authorityParts(&authorities[generation]) {
			inputs[part] = parts[i]
		}
		// A kubeconfig of the first phase then works to the end.
		if keys.authorities = append(keys.authorities, parts[0]); generation == inForce.Authorities.To {
			adminSigner = keyPair{parts[0], parts[1]}
		}
	}
	for generation := range tokenKeys {
		private, public, err := stored.newTokenKey(ctx, generation, opts(generation <= had.ServiceAccounts.To))
		if err != nil {
			return keys, err
		}
		keys.tokenKeys, inputs[&tokenKeys[generation]] = append(keys.tokenKeys, public), private
	}
	for generation := range seeds {
		if inputs[&seeds[generation]], err = stored.newSeed(ctx, generation, opts(generation <= had.Secrets)); err != nil {
			return keys, err
		}
	}
	keys.document = secret(inputs.then(func() (string, error) {
		return encode(nodeconfig.PKI{
			Cluster:                 authorities[0].Cluster,
			Etcd:                    authorities[0].Etcd,
			FrontProxy:              authorities[0].FrontProxy,
			ServiceAccountKey:       tokenKeys[0],
			Seed:                    seeds[0],
			LaterAuthorities:        authorities[1:],
			LaterServiceAccountKeys: tokenKeys[1:],
			LaterSeeds:              seeds[1:],
		})
	}))

	// Another name makes another private key.
	name := s.name + "-admin"
	if inForce.Admin+inForce.Authorities.To > 0 {
		name += fmt.Sprintf("-%d-%d", inForce.Admin, inForce.Authorities.To)
	}
	keys.admin, err = newAdministrator(ctx, name, rotation.AdminName(inForce.Admin), adminSigner, s.parent)
	return keys, err
}

// newAuthorities registers one generation's, and returns their [authorityParts].
func (s storedKeys) newAuthorities(
	ctx *pulumi.Context, generation int, opts pulumi.ResourceOption,
) ([]pulumi.StringOutput, error) {
	var made []pulumi.StringOutput
	for _, role := range authorityRoles {
		commonName := role + "-ca" + rotation.Suffix(generation)
		authority, err := newAuthority(ctx, s.name+"-"+commonName, commonName, opts)
		if err != nil {
			return nil, err
		}
		made = append(made, authority.certificate, authority.key)
	}
	return s.prefer(ctx, authorityKind, generation, made, opts)
}

func (s storedKeys) newTokenKey(
	ctx *pulumi.Context, generation int, opts pulumi.ResourceOption,
) (private, public pulumi.StringOutput, err error) {
	// RSA, because Entra ID's workload identity takes tokens signed in no other way.
	key, err := newRSAKey(ctx, s.keyName(tokenKeyKind, generation), opts)
	if err != nil {
		return private, public, err
	}
	parts, err := s.prefer(ctx, tokenKeyKind, generation, []pulumi.StringOutput{key.PrivateKeyPem}, opts)
	if err != nil {
		return private, public, err
	}
	var chosen, made, madePublic string
	inputs := bindings{
		&chosen:     pulumi.Unsecret(parts[0]).(pulumi.StringOutput),
		&made:       pulumi.Unsecret(key.PrivateKeyPem).(pulumi.StringOutput),
		&madePublic: key.PublicKeyPem,
	}
	return parts[0], inputs.then(func() (string, error) {
		if chosen == made {
			return madePublic, nil
		}
		return oidc.PublicKey(chosen)
	}), nil
}

func (s storedKeys) newSeed(ctx *pulumi.Context, generation int, opts pulumi.ResourceOption) (pulumi.StringInput, error) {
	// The provider makes no plain random bytes, and a key is as good.
	seed, err := newCurveKey(ctx, s.keyName(seedKind, generation), opts)
	if err != nil {
		return nil, err
	}
	parts, err := s.prefer(ctx, seedKind, generation, []pulumi.StringOutput{seed.PrivateKeyPem}, opts)
	if err != nil {
		return nil, err
	}
	return parts[0], nil
}

// identifier differs only for a rebuilt cluster, since the first CA outlives its use.
func (k clusterKeys) identifier() pulumi.StringOutput {
	return mapString(k.authorities[0], func(ca string) (string, error) {
		return k.clusterName + "-" + digest.Short(ca), nil
	})
}

// bundle joins the trusted generations of something in PEM.
func bundle(generations []pulumi.StringOutput, r nodeconfig.Rotation) pulumi.StringOutput {
	var trusted pulumi.StringArray
	for _, generation := range rotation.Trusted(r) {
		trusted = append(trusted, generations[generation])
	}
	return trusted.ToStringArrayOutput().ApplyT(func(each []string) string {
		return strings.Join(each, "")
	}).(pulumi.StringOutput)
}

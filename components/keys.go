package components

import (
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

type keyPair struct{ certificate, key pulumi.StringOutput }

// clusterKeys is the keys that make a cluster the same cluster.
type clusterKeys struct {
	clusterName    string
	cluster, admin keyPair
	// tokenKey is the public key of service accounts' tokens, in PEM.
	tokenKey pulumi.StringOutput
	// document is the encoded, secret [nodeconfig.PKI].
	document pulumi.StringOutput
}

func newClusterKeys(ctx *pulumi.Context, s planeScope) (keys clusterKeys, err error) {
	name, parent, protect := s.name, s.parent, protection(s.args.Common.Protect)
	keys.clusterName = s.args.Common.Name
	var document nodeconfig.PKI
	inputs := bindings{}
	for role, target := range map[string]*nodeconfig.KeyPair{
		"kubernetes":  &document.Cluster,
		"etcd":        &document.Etcd,
		"front-proxy": &document.FrontProxy,
	} {
		authority, err := newAuthority(ctx, name+"-"+role+"-ca", role+"-ca", parent, protect)
		if err != nil {
			return keys, err
		}
		inputs[&target.Certificate], inputs[&target.Key] = authority.certificate, authority.key
		if target == &document.Cluster {
			keys.cluster = authority
		}
	}
	// RSA, because Entra ID's workload identity takes tokens signed in no other way.
	serviceAccounts, err := newRSAKey(ctx, name+"-service-accounts", parent, protect)
	if err != nil {
		return keys, err
	}
	keys.tokenKey = serviceAccounts.PublicKeyPem
	// The provider makes no plain random bytes, and a key is as good.
	seed, err := newCurveKey(ctx, name+"-seed", parent, protect)
	if err != nil {
		return keys, err
	}
	inputs[&document.ServiceAccountKey], inputs[&document.Seed] = serviceAccounts.PrivateKeyPem, seed.PrivateKeyPem
	keys.document = secret(inputs.then(func() (string, error) { return encode(document) }))
	keys.admin, err = newAdministrator(ctx, name+"-admin", keys.cluster, parent)
	return keys, err
}

// identifier differs only for a rebuilt cluster.
func (k clusterKeys) identifier() pulumi.StringOutput {
	return mapString(k.cluster.certificate, func(ca string) (string, error) {
		return k.clusterName + "-" + digest.Short(ca), nil
	})
}

func newRSAKey(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*tls.PrivateKey, error) {
	return tls.NewPrivateKey(ctx, name, &tls.PrivateKeyArgs{
		Algorithm: pulumi.String("RSA"),
		RsaBits:   pulumi.Int(2048),
	}, opts...)
}

func newCurveKey(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*tls.PrivateKey, error) {
	return tls.NewPrivateKey(ctx, name, &tls.PrivateKeyArgs{
		Algorithm:  pulumi.String("ECDSA"),
		EcdsaCurve: pulumi.String("P256"),
	}, opts...)
}

func newAuthority(ctx *pulumi.Context, name, commonName string, opts ...pulumi.ResourceOption) (keyPair, error) {
	key, err := newCurveKey(ctx, name, opts...)
	if err != nil {
		return keyPair{}, err
	}
	certificate, err := tls.NewSelfSignedCert(ctx, name, &tls.SelfSignedCertArgs{
		PrivateKeyPem:       key.PrivateKeyPem,
		Subject:             tls.SelfSignedCertSubjectArgs{CommonName: pulumi.String(commonName)},
		IsCaCertificate:     pulumi.Bool(true),
		AllowedUses:         pulumi.ToStringArray([]string{"cert_signing", "digital_signature"}),
		ValidityPeriodHours: pulumi.Int(pins.CertificateHours),
	}, opts...)
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{certificate.CertPem, key.PrivateKeyPem}, nil
}

func newAdministrator(
	ctx *pulumi.Context, name string, authority keyPair, parent pulumi.ResourceOption,
) (keyPair, error) {
	key, err := newCurveKey(ctx, name, parent)
	if err != nil {
		return keyPair{}, err
	}
	request, err := tls.NewCertRequest(ctx, name, &tls.CertRequestArgs{
		PrivateKeyPem: key.PrivateKeyPem,
		Subject: tls.CertRequestSubjectArgs{
			CommonName:   pulumi.String("lazuli-admin"),
			Organization: pulumi.String("kubeadm:cluster-admins"),
		},
	}, parent)
	if err != nil {
		return keyPair{}, err
	}
	certificate, err := tls.NewLocallySignedCert(ctx, name, &tls.LocallySignedCertArgs{
		CertRequestPem:      request.CertRequestPem,
		CaCertPem:           authority.certificate,
		CaPrivateKeyPem:     authority.key,
		AllowedUses:         pulumi.ToStringArray([]string{"client_auth", "digital_signature"}),
		ValidityPeriodHours: pulumi.Int(pins.CertificateHours),
	}, parent)
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{certificate.CertPem, key.PrivateKeyPem}, nil
}

package components

import (
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

type keyPair struct{ certificate, key pulumi.StringOutput }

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
	ctx *pulumi.Context, name, user string, authority keyPair, parent pulumi.ResourceOption,
) (keyPair, error) {
	key, err := newCurveKey(ctx, name, parent)
	if err != nil {
		return keyPair{}, err
	}
	request, err := tls.NewCertRequest(ctx, name, &tls.CertRequestArgs{
		PrivateKeyPem: key.PrivateKeyPem,
		Subject: tls.CertRequestSubjectArgs{
			CommonName:   pulumi.String(user),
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

package plugin

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/types/known/emptypb"
)

// tlsProvider makes keys and certificates. They live only in the state, and any change replaces them.
type tlsProvider struct{ provider }

// tlsInputs are the inputs of all four resources that the stand-in knows. It refuses others.
type tlsInputs struct {
	Algorithm, EcdsaCurve      string
	RsaBits                    int
	PrivateKeyPem              string
	CertRequestPem             string
	CaCertPem, CaPrivateKeyPem string
	Subject                    struct{ CommonName, Organization string }
	DNSNames, AllowedUses      []string
	IsCaCertificate            bool
	ValidityPeriodHours        int
}

func (*tlsProvider) Check(_ context.Context, request *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: request.News}, nil
}

func (*tlsProvider) Diff(_ context.Context, request *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return diff(request, func(string) bool { return true })
}

func (*tlsProvider) Read(_ context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return &rpc.ReadResponse{Id: request.Id, Properties: request.Properties, Inputs: request.Inputs}, nil
}

func (*tlsProvider) Delete(context.Context, *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*tlsProvider) Create(_ context.Context, request *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	if request.Preview {
		return &rpc.CreateResponse{}, nil
	}
	given, err := reveal(request.Properties)
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(given.Mappable())
	if err != nil {
		return nil, err
	}
	var inputs tlsInputs
	decoder := json.NewDecoder(strings.NewReader(string(content)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&inputs); err != nil {
		return nil, fmt.Errorf("the sandbox's tls provider does not model this: %w", err)
	}
	outputs, err := inputs.make(resource.URN(request.Urn).Type().Name().String())
	if err != nil {
		return nil, err
	}
	properties, err := encode(outputs)
	return &rpc.CreateResponse{Id: rand.Text(), Properties: properties}, err
}

func pemProperty(kind string, der []byte) resource.PropertyValue {
	return resource.NewProperty(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}

func pemBytes(text string) []byte {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		return block.Bytes
	}
	return nil
}

func parseKey(text string) (crypto.Signer, error) {
	key, err := ssh.ParseRawPrivateKey([]byte(text))
	if err != nil {
		return nil, err
	}
	return key.(crypto.Signer), nil
}

func (in tlsInputs) make(kind string) (resource.PropertyMap, error) {
	subject := pkix.Name{CommonName: in.Subject.CommonName}
	if in.Subject.Organization != "" {
		subject.Organization = []string{in.Subject.Organization}
	}
	switch kind {
	case "PrivateKey":
		return in.newKey()
	case "CertRequest":
		key, err := parseKey(in.PrivateKeyPem)
		if err != nil {
			return nil, err
		}
		der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
			Subject:  subject,
			DNSNames: in.DNSNames,
		}, key)
		return resource.PropertyMap{"certRequestPem": pemProperty("CERTIFICATE REQUEST", der)}, err
	case "SelfSignedCert":
		key, err := parseKey(in.PrivateKeyPem)
		if err != nil {
			return nil, err
		}
		template := &x509.Certificate{Subject: subject, DNSNames: in.DNSNames}
		return in.sign(template, key.Public(), template, key)
	case "LocallySignedCert":
		request, requestErr := x509.ParseCertificateRequest(pemBytes(in.CertRequestPem))
		issuer, issuerErr := x509.ParseCertificate(pemBytes(in.CaCertPem))
		key, keyErr := parseKey(in.CaPrivateKeyPem)
		if err := errors.Join(requestErr, issuerErr, keyErr); err != nil {
			return nil, err
		}
		return in.sign(&x509.Certificate{
			Subject:  request.Subject,
			DNSNames: request.DNSNames,
		}, request.PublicKey, issuer, key)
	}
	return nil, fmt.Errorf("the sandbox's tls provider does not model a %s", kind)
}

// newKey uses the real provider's encodings: PKCS #1 for RSA and SEC 1 for ECDSA.
func (in tlsInputs) newKey() (resource.PropertyMap, error) {
	var private resource.PropertyValue
	var public crypto.PublicKey
	switch {
	case in.Algorithm == "RSA":
		key, err := rsa.GenerateKey(rand.Reader, cmp.Or(in.RsaBits, 2048))
		if err != nil {
			return nil, err
		}
		private, public = pemProperty("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), key.Public()
	case in.Algorithm == "ECDSA" && in.EcdsaCurve == "P256":
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalECPrivateKey(key)
		if err != nil {
			return nil, err
		}
		private, public = pemProperty("EC PRIVATE KEY", der), key.Public()
	default:
		return nil, errors.New("the sandbox's tls provider makes only RSA and P256 keys")
	}
	authorized, sshErr := ssh.NewPublicKey(public)
	der, err := x509.MarshalPKIXPublicKey(public)
	if err := errors.Join(sshErr, err); err != nil {
		return nil, err
	}
	return resource.PropertyMap{
		"privateKeyPem":    resource.MakeSecret(private),
		"publicKeyPem":     pemProperty("PUBLIC KEY", der),
		"publicKeyOpenssh": resource.NewProperty(string(ssh.MarshalAuthorizedKey(authorized))),
	}, nil
}

func (in tlsInputs) sign(
	template *x509.Certificate, key crypto.PublicKey, issuer *x509.Certificate, issuerKey crypto.Signer,
) (resource.PropertyMap, error) {
	template.NotBefore, template.NotAfter = time.Now(), time.Now().Add(time.Duration(in.ValidityPeriodHours)*time.Hour)
	template.IsCA, template.BasicConstraintsValid = in.IsCaCertificate, true
	for _, use := range in.AllowedUses {
		switch use {
		case "cert_signing":
			template.KeyUsage |= x509.KeyUsageCertSign
		case "digital_signature":
			template.KeyUsage |= x509.KeyUsageDigitalSignature
		case "key_encipherment":
			template.KeyUsage |= x509.KeyUsageKeyEncipherment
		case "client_auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		case "server_auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		default:
			return nil, fmt.Errorf("the sandbox's tls provider does not model the use %q", use)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key, issuerKey)
	return resource.PropertyMap{"certPem": pemProperty("CERTIFICATE", der)}, err
}

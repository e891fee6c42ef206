package join

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/smallstep/pkcs7"
)

// document is an attested document whose signature matches signer. Who that is, [Trust] decides.
type document struct {
	VMID           string `json:"vmId"`
	SubscriptionID string `json:"subscriptionId"`
	Nonce          string `json:"nonce"`
	TimeStamp      struct {
		CreatedOn string `json:"createdOn"`
		ExpiresOn string `json:"expiresOn"`
	} `json:"timeStamp"`

	signer   *x509.Certificate
	enclosed []*x509.Certificate
}

func parseDocument(signature []byte) (document, error) {
	signed, err := pkcs7.Parse(signature)
	if err != nil {
		return document{}, fmt.Errorf("the document is not PKCS #7: %w", err)
	}
	parsed := document{signer: signed.GetOnlySigner(), enclosed: signed.Certificates}
	if parsed.signer == nil {
		return document{}, errors.New("the document does not have exactly one signer")
	}
	if signed.Verify() != nil {
		return document{}, errors.New("the document's signature is wrong")
	}
	if err := json.Unmarshal(signed.Content, &parsed); err != nil {
		return document{}, fmt.Errorf("the document is malformed: %w", err)
	}
	return parsed, nil
}

func (d document) checkFresh(now time.Time) error {
	const layout, clockSkew = "01/02/06 15:04:05 -0700", 5 * time.Minute
	created, createdErr := time.Parse(layout, d.TimeStamp.CreatedOn)
	expires, expiresErr := time.Parse(layout, d.TimeStamp.ExpiresOn)
	if err := errors.Join(createdErr, expiresErr); err != nil {
		return fmt.Errorf("the document's times are malformed: %w", err)
	}
	if now.Before(created.Add(-clockSkew)) || now.After(expires.Add(clockSkew)) {
		return fmt.Errorf("the document is stale: it holds from %s to %s", created, expires)
	}
	return nil
}

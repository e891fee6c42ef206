package join

import (
	"context"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIssuerIsFetchedFromWhicheverHostAnswers(t *testing.T) {
	const refusing, answering = "http://www.microsoft.com/a.crt", "http://caissuers.microsoft.com/a.crt"
	root := issue(t, nil, "", "")
	intermediate := issue(t, root, "", "")
	leaf := issue(t, intermediate, "metadata.azure.com", refusing).certificate
	leaf.IssuingCertificateURL = append(leaf.IssuingCertificateURL, answering)
	var asked []string
	trust := Trust{Roots: x509.NewCertPool(), Fetch: func(_ context.Context, url string) ([]byte, error) {
		if asked = append(asked, url); strings.Contains(url, "//www.") {
			return nil, assert.AnError
		}
		return intermediate.certificate.Raw, nil
	}}
	trust.Roots.AddCert(root.certificate)
	for range 2 {
		assert.NoError(t, trust.check(t.Context(), leaf, nil))
	}
	assert.Equal(t, []string{refusing, answering}, asked)
}

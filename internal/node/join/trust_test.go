package join

import (
	"context"
	"crypto/x509"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnIssuerIsFetchedFromWhicheverHostAnswers(t *testing.T) {
	const silent, answering = "http://www.microsoft.com/a.crt", "http://caissuers.microsoft.com/a.crt"
	root := issue(t, nil, "", "")
	intermediate := issue(t, root, "", "")
	leaf := issue(t, intermediate, "metadata.azure.com", silent).certificate
	leaf.IssuingCertificateURL = append(leaf.IssuingCertificateURL, answering)
	var answered int
	trust := Trust{Roots: x509.NewCertPool(), Fetch: func(ctx context.Context, url string) ([]byte, error) {
		if url == silent {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		answered++
		return intermediate.certificate.Raw, nil
	}}
	trust.Roots.AddCert(root.certificate)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(leaf.NotBefore.Add(time.Minute)))
		for range 2 {
			assert.NoError(t, trust.check(t.Context(), leaf, nil))
		}
	})
	assert.Equal(t, 1, answered)
}

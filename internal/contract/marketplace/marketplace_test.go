package marketplace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/marketplacetest"
)

var sku = marketplace.URN{Publisher: "a", Offer: "b", SKU: "c"}

func TestTheNewestVersionGoesByNumbersAndIsNotGone(t *testing.T) {
	versions := marketplacetest.Versions{"20348.9999.261110": {}, "20348.10001.261210": {}, "20348.10002.261211": {IsGone: true}}
	newest, err := versions.Catalog().Newest(t.Context(), sku)
	require.NoError(t, err)
	assert.Equal(t, "a:b:c:20348.10001.261210", newest.String())

	_, err = marketplacetest.Versions{"1.0.0": {IsGone: true}}.Catalog().Newest(t.Context(), sku)
	assert.ErrorIs(t, err, marketplace.ErrNoVersion)
}

func TestAVersionLastsUntilShortlyBeforeItGoes(t *testing.T) {
	now := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	catalog := marketplacetest.Versions{
		"1.0.0": {}, "2.0.0": {GoesAt: now.AddDate(0, 0, 3)}, "3.0.0": {GoesAt: now.AddDate(0, 0, 1)}, "4.0.0": {IsGone: true},
	}.Catalog()
	for version, lasts := range map[string]bool{"1.0.0": true, "2.0.0": true, "3.0.0": false, "4.0.0": false, "5.0.0": false} {
		status, err := catalog.Status(t.Context(), sku.In(version))
		require.NoError(t, err)
		assert.Equal(t, lasts, status.Lasts(now), version)
	}
}

func TestURNs(t *testing.T) {
	assert.True(t, marketplace.IsLatest("a:b:c:Latest"))
	assert.False(t, marketplace.IsLatest("/galleries/g/images/i/versions/latest"))
	assert.True(t, marketplace.AreOfOneSKU("A:b:c:1.0.0", "a:B:c:latest"))
	assert.False(t, marketplace.AreOfOneSKU("a:b:c:1.0.0", "a:b:d:1.0.0"))
	assert.False(t, marketplace.AreOfOneSKU("/an/id", "/an/id"))
}

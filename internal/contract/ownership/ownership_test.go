package ownership

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A claim is found by the hash of its content. Were that to change, the claims of running clusters would count as gone.
func TestAClaimKeepsItsForm(t *testing.T) {
	assert.Equal(t, `{
  "version": 1,
  "kind": "Rollout",
  "spec": {
    "owner": "pool-lone",
    "sets": []
  }
}`, string(ClaimContent(OwnPrefix+"lone")))
}

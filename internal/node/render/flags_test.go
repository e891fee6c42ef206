package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func withFlags(flags map[string]string) renderer {
	return renderer{nodeconfig.Config{ControlPlane: &nodeconfig.ControlPlane{APIServerArgs: flags}}}
}

func TestAFlagAddsToTheListThatLazuliNeeds(t *testing.T) {
	for _, c := range []struct{ flag, given, want string }{
		{"enable-admission-plugins", "AlwaysPullImages", "AlwaysPullImages,NodeRestriction"},
		{"enable-admission-plugins", "NodeRestriction, AlwaysPullImages", "NodeRestriction,AlwaysPullImages"},
		{"enable-admission-plugins", "", "NodeRestriction"},
		{"authorization-mode", "RBAC", "RBAC,Node"},
		{"requestheader-allowed-names", "mine", "mine,front-proxy-client"},
		{"api-audiences", "vault", "vault," + defaultIssuer},
		{"v", "2", "2"},
	} {
		given := map[string]string{c.flag: c.given}
		assert.Equal(t, c.want, withFlags(given).apiServerArgs(Machine{})[c.flag])
		assert.Equal(t, c.given, given[c.flag], "the config stays as it is")
	}
}

func TestFormerIssuersStayTrusted(t *testing.T) {
	repeated := func(issuer string, former ...string) (flags []string) {
		for _, patch := range withFlags(map[string]string{issuerFlag: issuer}).repeatedFlags(Machine{FormerIssuers: former}) {
			flags = append(flags, patch.Value)
		}
		return flags
	}
	const flag = "--" + issuerFlag + "="
	assert.Empty(t, repeated("", defaultIssuer))
	assert.Equal(t, []string{flag + defaultIssuer}, repeated("https://a"))
	assert.Equal(t, []string{flag + defaultIssuer, flag + "https://a"}, repeated("https://b", "https://a", "https://b"))
	assert.Equal(t, []string{flag + "https://a"}, repeated("", "https://a"))
}

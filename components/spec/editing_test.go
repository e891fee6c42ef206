package spec_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
)

func parsed(t *testing.T, text string) spec.Cluster {
	settings, err := spec.Parse([]byte(minimal + text))
	require.NoError(t, err)
	return settings
}

func TestAnEditAfterParsingIsAsIfItHadBeenWritten(t *testing.T) {
	borrowed := parsed(t, "network: {"+existing+"}").Network.Existing
	inPool := func(edit func(*spec.NodePool)) func(*spec.Cluster) {
		return func(c *spec.Cluster) {
			pool := c.NodePools["a"]
			edit(&pool)
			c.NodePools["a"] = pool
		}
	}
	const linux, windows = "nodePools: {a: {}}", "nodePools: {a: {os: windows}}"
	for _, c := range []struct {
		from, to string
		edit     func(*spec.Cluster)
	}{
		{"", "network: {" + existing + "}", func(c *spec.Cluster) { c.Network.Existing = borrowed }},
		{"network: {" + existing + "}", "", func(c *spec.Cluster) { c.Network.Existing = spec.ExistingNetwork{} }},
		{"", "network: {cidr: 172.16.0.0/16}", func(c *spec.Cluster) { c.Network.CIDR = "172.16.0.0/16" }},
		{"network: {cni: cilium}", "network: {cni: none}", func(c *spec.Cluster) { c.Network.CNI = spec.NoCNI }},
		{"", "controlPlane: {size: Standard_D4ps_v5}", func(c *spec.Cluster) { c.ControlPlane.Size = "Standard_D4ps_v5" }},
		{linux, "nodePools: {a: {minCount: 1, maxCount: 2}}", inPool(func(p *spec.NodePool) { p.MinCount, p.MaxCount = new(1), new(2) })},
		{linux, "nodePools: {a: {count: 5}}", inPool(func(p *spec.NodePool) { *p.Count = 5 })},
		{linux, windows, inPool(func(p *spec.NodePool) { p.OS = spec.Windows })},
		{windows, linux, inPool(func(p *spec.NodePool) { p.OS = spec.Linux })},
	} {
		settings := parsed(t, c.from)
		c.edit(&settings)
		edited, err := settings.Resolve()
		require.NoError(t, err, c.to)
		got, _ := json.Marshal(edited)
		want, _ := json.Marshal(parsed(t, c.to))
		assert.JSONEq(t, string(want), string(got))
	}

	network := parsed(t, "").Network
	network.Existing = borrowed
	_, err := network.Resolve()
	assert.NoError(t, err, "a network that is taken out of its cluster")

	written := parsed(t, "network: {cidr: 10.0.0.0/16}")
	written.Network.Existing = borrowed
	_, err = written.Resolve()
	assert.ErrorContains(t, err, "network.cidr", "what the user wrote is never dropped")
}

func TestEverySettingHasAnExampleOfTheRightShape(t *testing.T) {
	all, err := change.Settings[spec.Cluster]()
	require.NoError(t, err)
	for _, setting := range all {
		value := example.Cluster()
		for key := range strings.SplitSeq(strings.ReplaceAll(setting.Path, "[]", ".NAME"), ".") {
			if key == "NAME" {
				value = value.Entry()
			} else {
				value = value.Key(key)
			}
		}
		assert.NotEmpty(t, value.String(), setting.Path)
	}
	content, err := os.ReadFile("../../internal/deploy/example/example.yaml")
	require.NoError(t, err)
	for _, problem := range problems(t, string(content)) {
		assert.NotRegexp(t, "no such|give a list|give keys|give a single|give a time|give a (whole )?number,", problem)
	}
}

package spec

import (
	"regexp"
)

var nodeReleasePattern = regexp.MustCompile(`^(|latest|\d{4}\.\d\d\.\d\d-[0-9a-f]{6})$`)

func checkNodeRelease(at place, name string) {
	if !nodeReleasePattern.MatchString(name) {
		at.refuse(name, "give latest, or a name as pulumi preview and lazuli status show it, such as 2026.12.29-3fa9c2")
	}
}

// WithoutNodeDefaults returns a copy without the values that Resolve has taken from the newest node release. The
// components put those of the cluster's own in their place.
func (c Cluster) WithoutNodeDefaults() Cluster {
	c.ControlPlane.defaultImage.clear(&c.ControlPlane.Image)
	c.Software.defaultContainerd.clear(&c.Software.Containerd)
	c.Software.defaultRunc.clear(&c.Software.Runc)
	c.Software.defaultCNIPlugins.clear(&c.Software.CNIPlugins)
	c.Addons.Cilium.defaultVersion.clear(&c.Addons.Cilium.Version)
	c.NodePools = resolvedEach(place{}, c.NodePools, func(pool *NodePool, _ place, _ string) {
		pool.defaults.image.clear(&pool.Image)
	})
	return c
}

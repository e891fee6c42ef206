// Package version reads and compares the versions of Kubernetes and its parts.
package version

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
)

// Version is a three-part release number.
type Version struct{ Major, Minor, Patch int }

// Parse reads "1.37.3" or "v1.37.3".
func Parse(text string) (Version, bool) {
	tag := "v" + strings.TrimPrefix(strings.ToLower(text), "v")
	if semver.Canonical(tag) != tag || semver.Prerelease(tag) != "" {
		return Version{}, false
	}
	var parsed Version
	if _, err := fmt.Sscanf(tag, "v%d.%d.%d", &parsed.Major, &parsed.Minor, &parsed.Patch); err != nil {
		return Version{}, false
	}
	return parsed, true
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// Compare orders versions as [cmp.Compare] does.
func (v Version) Compare(other Version) int {
	return semver.Compare("v"+v.String(), "v"+other.String())
}

// CheckUpgrade refuses a step that Kubernetes does not support.
func CheckUpgrade(running, wanted Version) error {
	switch {
	case wanted.Compare(running) < 0:
		return fmt.Errorf("the cluster runs %s and cannot be downgraded; use that or later", running)
	case wanted.Minor > running.Minor+1:
		return fmt.Errorf("the cluster runs %s and cannot skip a minor version; upgrade to %d.%d first",
			running, running.Major, running.Minor+1)
	}
	return nil
}

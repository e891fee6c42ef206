package machineimage

import (
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
)

// Describe says what is to be done about an exact image that is gone, or is scheduled to go.
func Describe(image string, status marketplace.Status, release noderelease.Release) string {
	urn, isURN := marketplace.Parse(image)
	if !isURN {
		return "Azure has no such image, so no machine can be made from it; give one that exists"
	}
	remedy := "give a later version, or " + urn.In(marketplace.Latest).String() + ", which keeps up by itself"
	switch {
	case release.IsDefaultImage(image):
		remedy = "set nodeRelease to " + noderelease.Newest().Name + ", whose images keep up by themselves"
	case !release.RenewsImages():
		remedy = "give a later version"
	}
	if status.IsGone {
		return "the marketplace does not have this version any more, so no machine can be made from it; " + remedy
	}
	return "from " + day(status) + " on no machine can be made from it, since its publisher withdraws it; " + remedy
}

// DescribeRenewed does the same for the version that was chosen for an image which leaves it open.
func DescribeRenewed(version string, status marketplace.Status) string {
	if status.IsGone {
		return version + " is withdrawn; the control plane moves on to a later version within minutes, if there is one"
	}
	return version + " will be withdrawn on " + day(status) + "; new machines then get a later version, if there is one"
}

func day(status marketplace.Status) string { return status.GoesAt.UTC().Format(time.DateOnly) }

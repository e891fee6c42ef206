package cloud

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

const imageVersionAction = "Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions/read"

// ImageVersion is what a publisher has done with one.
type ImageVersion struct {
	// URN is publisher:offer:sku:version.
	URN string `json:"urn"`
	// WithdrawnAt is zero for one that stays, and in the future for one whose withdrawal is scheduled.
	WithdrawnAt time.Time `json:"withdrawnAt"`
}

// Canonical keeps only its newest versions. The stand-in's oldest is fixed, so that tests do not change with the date.
const oldestUbuntu = "24.04.202607010"

var exactURN = regexp.MustCompile(`^[\w.-]+:[\w.-]+:[\w.-]+:\d+\.\d+\.\d+$`)

// Publish adds a version to the marketplace, or changes when it is withdrawn.
func (c *Cloud) Publish(version ImageVersion) error {
	if !exactURN.MatchString(version.URN) {
		return fmt.Errorf("%q: give publisher:offer:sku:version, with an exact version", version.URN)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.withdrawals[strings.ToLower(version.URN)] = version.WithdrawnAt
	return nil
}

func skuOf(image *armcompute.ImageReference) string {
	return strings.ToLower(value(image.Publisher) + ":" + value(image.Offer) + ":" + value(image.SKU) + ":")
}

func isUbuntuImage(image *armcompute.ImageReference) bool {
	return strings.EqualFold(value(value(image).Publisher), "Canonical") &&
		strings.Contains(strings.ToLower(value(image.Offer)), "ubuntu")
}

// listedVersions are in the order of their text, as on Azure, with those that are withdrawn. Some are made up.
func (c *Cloud) listedVersions(image *armcompute.ImageReference) []string {
	versions := []string{"1.9.0", "1.10.0"}
	switch {
	case isUbuntuImage(image):
		versions = []string{"24.04.202606060", oldestUbuntu, "24.04.202611170"}
	case isWindowsImage(image) && strings.HasPrefix(*image.SKU, "2022"):
		versions = []string{"20348.5499.260809", "20348.10001.261208"}
	case isWindowsImage(image):
		versions = []string{"26100.33296.260809", "26100.33601.261208"}
	case strings.EqualFold(*image.Publisher, "Canonical") || strings.EqualFold(*image.Publisher, "MicrosoftWindowsServer"):
		versions = nil
	}
	for urn := range c.withdrawals {
		if version, isOfSKU := strings.CutPrefix(urn, skuOf(image)); isOfSKU {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// withdrawal takes a version that is not listed to exist, so that any stack can be rehearsed.
func (c *Cloud) withdrawal(image *armcompute.ImageReference, version string) (at time.Time, hasCome bool) {
	at, isKnown := c.withdrawals[skuOf(image)+version]
	if !isKnown && isUbuntuImage(image) && strings.HasPrefix(version, "24.04.") && version < oldestUbuntu && !c.Lucky.Load() {
		at = time.Date(2026, 12, 3, 0, 0, 0, 0, time.UTC)
	}
	return at, !at.IsZero() && at.Before(time.Now())
}

func versionNumbers(version string) (numbers []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // Only numbers are published.
		numbers = append(numbers, number)
	}
	return numbers
}

// exactVersion refuses a marketplace image from which no machine can be made. It is nil for any other kind.
func (c *Cloud) exactVersion(image *armcompute.ImageReference) (*string, error) {
	if value(image).Version == nil {
		return nil, nil
	}
	candidates := []string{*image.Version}
	if strings.EqualFold(*image.Version, "latest") {
		candidates = c.listedVersions(image)
		slices.SortFunc(candidates, func(a, b string) int { return slices.Compare(versionNumbers(b), versionNumbers(a)) })
	}
	for _, version := range candidates {
		if _, isWithdrawn := c.withdrawal(image, version); !isWithdrawn {
			return &version, nil
		}
	}
	return nil, refuse(http.StatusNotFound, "ImageVersionDeprecated", "The platform image '%s%s' is deprecated.",
		skuOf(image), *image.Version)
}

var imageVersionPath = regexp.MustCompile(
	`(?i)/publishers/([^/]+)/artifacttypes/vmimage/offers/([^/]+)/skus/([^/]+)(?:/versions/([^/]+))?$`)

// readImageVersions lists those of a SKU, or describes one.
func (c *Cloud) readImageVersions(request call) (reply, error) {
	names := imageVersionPath.FindStringSubmatch(request.id)
	if names == nil || len(request.query) > 1 {
		return reply{}, unsupported("this query of the marketplace")
	}
	image, version := &armcompute.ImageReference{Publisher: &names[1], Offer: &names[2], SKU: &names[3]}, names[4]
	listed := c.listedVersions(image)
	if len(listed) == 0 {
		return reply{}, refuse(http.StatusNotFound, "NotFound", "Artifact: VMImage was not found.")
	}
	if version == "" {
		var entries []armcompute.VirtualMachineImageResource
		for _, name := range listed {
			entries = append(entries, armcompute.VirtualMachineImageResource{Name: &name})
		}
		return reply{status: http.StatusOK, body: entries}, nil
	}
	if !exactURN.MatchString(skuOf(image) + version) {
		return reply{}, invalid("InvalidParameter", "The value of parameter version is invalid.")
	}
	image.Version = &version
	if _, err := c.exactVersion(image); err != nil {
		return reply{}, err
	}
	status := &armcompute.ImageDeprecationStatus{ImageState: new(armcompute.ImageStateActive)}
	if at, _ := c.withdrawal(image, version); !at.IsZero() {
		status.ImageState, status.ScheduledDeprecationTime = new(armcompute.ImageStateScheduledForDeprecation), &at
	}
	return reply{status: http.StatusOK, body: armcompute.VirtualMachineImage{
		Name:       &version,
		Properties: &armcompute.VirtualMachineImageProperties{ImageDeprecationStatus: status},
	}}, nil
}

// checkSetsImage lets a set whose image is withdrawn do all but grow.
func (c *Cloud) checkSetsImage(old, set *armcompute.VirtualMachineScaleSet) error {
	const imagePath = "properties.virtualMachineProfile.storageProfile.imageReference"
	if old != nil && *set.SKU.Capacity <= *old.SKU.Capacity && unchanged(old, set, imagePath) == nil {
		return nil
	}
	_, err := c.exactVersion(set.Properties.VirtualMachineProfile.StorageProfile.ImageReference)
	return err
}

// instancesImage is that of the set's model when an instance is made.
func (c *Cloud) instancesImage(set *armcompute.VirtualMachineScaleSet) *armcompute.ImageReference {
	image := clone(set.Properties.VirtualMachineProfile.StorageProfile.ImageReference)
	image.ExactVersion, _ = c.exactVersion(image) // The set was checked.
	return image
}

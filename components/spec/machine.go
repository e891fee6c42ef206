package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// OSDisk is a machine's system disk, which is deleted with it.
type OSDisk struct {
	// SizeGB is from 30. Default: 128.
	SizeGB int `json:"sizeGB"`
	// Ephemeral puts a worker's disk on its size's local storage, where it must fit. Default: false.
	Ephemeral bool `json:"ephemeral"`
}

func (d *OSDisk) resolve(at place) {
	defaultTo(&d.SizeGB, 128)
	largest := 4095
	if d.Ephemeral {
		largest = 2040
	}
	at.key("sizeGB").between(d.SizeGB, 30, largest)
}

func resolveSize(at place, size *string, least vmsize.Minimum) {
	defaultTo(size, "Standard_D4s_v5")
	if !vmsize.IsName(*size) {
		at.refuse(*size, "give an Azure VM size, such as Standard_D4s_v5")
		return
	}
	if *size = vmsize.Spelling(*size); least.Excludes(*size) {
		at.refuse(*size, least.Remedy())
	}
}

var (
	sharedImagePattern  = regexp.MustCompile(`(?i)^/(Community|Shared)Galleries/[\w.-]+/Images/[\w.-]+/Versions/`)
	exactVersionPattern = regexp.MustCompile(`(?i)/images/[^/]+/versions/\d+\.\d+\.\d+$`)
)

// checkImage checks the settings under at that concern a machine's image.
func checkImage(at place, image string, system OS, size string, hasPlan, trustedLaunch bool) {
	architecture := vmsize.Architecture(size)
	urn, isURN := marketplace.Parse(strings.ToLower(image))
	managed := naming.ManagedImage.Is(image)
	inGallery := (naming.GalleryImageVersion.Is(image) || sharedImagePattern.MatchString(image)) &&
		exactVersionPattern.MatchString(image)
	switch {
	case !isURN && !managed && !inGallery:
		at.key("image").refuse(image,
			"give publisher:offer:sku:version, where the version may be latest, or the ID of an image or of its exact version")
	case isURN && urn.Publisher == map[OS]string{Linux: "microsoftwindowsserver", Windows: "canonical"}[system]:
		at.key("image").refuse(image,
			"the machine is to run "+string(system)+" and this image does not; remove the image for a default that does")
	case !isURN && hasPlan:
		at.key("imagePlan").refuse("true", "only a marketplace image has a plan; remove this")
	case managed && (trustedLaunch || architecture == vmsize.ARM64):
		at.key("image").refuse(image,
			"a managed image serves neither Trusted Launch nor an Arm size; put it in a gallery")
	case isURN && urn.Publisher == "canonical" && strings.Contains(urn.SKU, vmsize.ARM64) != (architecture == vmsize.ARM64):
		at.key("image").refuse(image,
			"the size "+size+" is "+architecture+" and this image is not; remove the image for a default that fits")
	case isURN && trustedLaunch && pins.Generation(image) == 1:
		at.key("image").refuse(image,
			"Trusted Launch needs an image of generation 2; remove the image for a default that is")
	}
}

func checkZones(at place, zones []int) {
	for i, zone := range zones {
		at.index(i).between(zone, 1, 3)
		if slices.Contains(zones[:i], zone) {
			at.index(i).refuse(strconv.Itoa(zone), "list each zone once")
		}
	}
}

// parseID returns the zero ID for one that it refuses.
func parseID(at place, id string, kind naming.Kind) naming.ID {
	parsed, err := kind.Parse(id)
	if err != nil {
		at.refuse(id, "give an ID of the form "+kind.Form())
	}
	return parsed
}

package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/release"
)

// OSDisk is a machine's system disk, which is deleted with it.
type OSDisk struct {
	// SizeGB defaults to 128.
	SizeGB int `json:"sizeGB"`
	// Ephemeral is not built yet and can only be false.
	Ephemeral bool `json:"ephemeral"`
}

func (d *OSDisk) resolve(at place) {
	defaultTo(&d.SizeGB, 128)
	at.key("sizeGB").between(d.SizeGB, 30, 4095)
	if d.Ephemeral {
		at.key("ephemeral").refuse("true", notBuilt)
	}
}

// The second group holds a size's feature letters: p is an Arm processor, s premium storage.
var sizePattern = regexp.MustCompile(`(?i)^Standard_([A-Z]+)[0-9]+(?:-[0-9]+)?([a-z]*)(_[A-Z0-9]+)*$`)

func resolveSize(at place, size *string) {
	defaultTo(size, "Standard_D4s_v5")
	match := sizePattern.FindStringSubmatch(*size)
	if match == nil {
		at.refuse(*size, "give an Azure VM size, such as Standard_D4s_v5")
	} else if strings.ContainsAny(match[2], "pP") {
		at.refuse(*size, "Arm sizes are not built yet; use an x64 size, such as Standard_D4s_v5")
	}
}

// lacksPremiumStorage reads the size's name: those that take premium disks have an s in their
// family (DS, GS) or among their feature letters.
func lacksPremiumStorage(size string) bool {
	match := sizePattern.FindStringSubmatch(strings.ToLower(size))
	return match != nil && !strings.Contains(match[1]+match[2], "s")
}

var (
	imageURNPattern = regexp.MustCompile(`^[\w.-]+:[\w.-]+:[\w.-]+:\d+\.\d+\.\d+$`)
	imageIDPattern  = regexp.MustCompile(`(?i)^/subscriptions/[\w-]+/resourceGroups/[\w.()-]+/providers/Microsoft\.Compute/` +
		`(images/[\w.-]+|galleries/[\w.]+/images/[\w.-]+/versions/\d+\.\d+\.\d+)$`)
)

func resolveImage(at place, image *string) {
	defaultTo(image, release.UbuntuImage)
	if !imageURNPattern.MatchString(*image) && !imageIDPattern.MatchString(*image) {
		at.refuse(*image, "give publisher:offer:sku:version or an image's ID, with an exact version so that all nodes are alike")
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

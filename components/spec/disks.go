package spec

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// DiskSKU is a kind of managed disk.
type DiskSKU string

// The kinds of [DiskSKU].
const (
	PremiumLRS     DiskSKU = "Premium_LRS"
	StandardSSDLRS DiskSKU = "StandardSSD_LRS"
	PremiumZRS     DiskSKU = "Premium_ZRS"
	StandardSSDZRS DiskSKU = "StandardSSD_ZRS"
	PremiumV2LRS   DiskSKU = "PremiumV2_LRS"
)

var diskSKUs = []DiskSKU{PremiumLRS, StandardSSDLRS, PremiumZRS, StandardSSDZRS, PremiumV2LRS}

// checkFits refuses a disk, whose setting is at sku, that the machines at machine cannot take.
func (s DiskSKU) checkFits(sku, machine place, size string, zones []int) {
	if strings.HasPrefix(string(s), "Premium") && vmsize.LacksPremiumStorage(size) {
		machine.key("size").refuse(size,
			"this size takes no premium disk; use one with an s, or set "+sku.path+" to "+string(StandardSSDLRS))
	}
	if s == PremiumV2LRS && len(zones) == 0 {
		sku.refuse(string(s),
			"this kind of disk needs a machine in a zone; set "+machine.key("zones").path+", or use "+string(PremiumLRS))
	}
}

// DataDisk is a blank disk on each worker of a pool, which is formatted as ext4 and deleted with the worker.
type DataDisk struct {
	// LUN is from 0 to 63, and unique in the pool. Required.
	LUN *int `json:"lun"`
	// SizeGB is from 1 to 32767. Required.
	SizeGB int `json:"sizeGB"`
	// MountPath is where it is mounted, before containerd and the kubelet start. Required.
	MountPath string `json:"mountPath"`
	// SKU is the kind of disk. Default: Premium_LRS, or StandardSSD_LRS for a size that takes no premium disk.
	SKU DiskSKU `json:"sku"`
}

var (
	mountPathPattern = regexp.MustCompile(`^(/[\w.-]+)+$`)
	// A blank disk on or above one of these would hide what the machine needs. Azure mounts a size's own disk on /mnt.
	keptPaths = []string{"/mnt", "/home/lazuli", "/opt/cni/bin", "/root", "/tmp", "/var/log"}
	// No disk may go on, above or below these.
	keptTrees = []string{
		"/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr",
		"/var/lib/lazuli", "/var/lib/cloud", "/var/lib/waagent",
	}
)

func (p *NodePool) resolveDataDisks(pool place) {
	disks := resolvedEach(pool.key("dataDisks"), p.DataDisks, func(disk *DataDisk, at place, name string) {
		checkName(at, name)
		if disk.LUN == nil {
			at.key("lun").refuse("", "give a number from 0 to 63")
		} else {
			at.key("lun").between(*disk.LUN, 0, 63)
		}
		at.key("sizeGB").between(disk.SizeGB, 1, 32767)
		if vmsize.LacksPremiumStorage(p.Size) {
			defaultTo(&disk.SKU, StandardSSDLRS)
		}
		choose(at.key("sku"), &disk.SKU, diskSKUs)
		disk.SKU.checkFits(at.key("sku"), pool, p.Size, p.Zones)
		checkMountPath(at.key("mountPath"), disk.MountPath)
	})
	names := sortedKeys(disks)
	for i, name := range names {
		at, disk := pool.key("dataDisks").key(name), disks[name]
		for _, other := range names[:i] {
			if earlier := disks[other]; disk.LUN != nil && earlier.LUN != nil && *disk.LUN == *earlier.LUN {
				at.key("lun").refuse(strconv.Itoa(*disk.LUN), "the disk "+other+" has this LUN; use another")
			} else if disk.MountPath != "" && earlier.MountPath != "" && areNested(disk.MountPath, earlier.MountPath) {
				at.key("mountPath").refuse(disk.MountPath, "it overlaps that of the disk "+other+"; use another")
			}
		}
	}
	p.DataDisks = disks
}

func checkMountPath(at place, dir string) {
	switch {
	case !mountPathPattern.MatchString(dir) || path.Clean(dir) != dir:
		at.refuse(dir, "give an absolute path of letters, digits, '-', '_' and '.', such as /mnt/scratch")
	case slices.ContainsFunc(keptPaths, func(kept string) bool { return isWithin(kept, dir) }),
		slices.ContainsFunc(keptTrees, func(kept string) bool { return areNested(kept, dir) }):
		at.refuse(dir, "the machine needs what is there; use a folder such as /mnt/scratch")
	}
}

func isWithin(inner, outer string) bool { return strings.HasPrefix(inner+"/", outer+"/") }

func areNested(a, b string) bool { return isWithin(a, b) || isWithin(b, a) }

package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// NodePool describes a group of like workers.
type NodePool struct {
	// Size is an x86-64 or Arm VM size. Default: Standard_D4s_v5.
	Size string `json:"size" change:"rolls"`
	// Count is a fixed size, and may be 0. Default: 3, unless minCount and maxCount are given.
	Count *int `json:"count" change:"scales"`
	// MinCount is the fewest workers of an autoscaled pool, which starts with that many. Give it with maxCount, in
	// place of count.
	MinCount *int `json:"minCount" change:"scales"`
	// MaxCount is the most workers of an autoscaled pool. Each zone gets a scale set with an even share of both bounds.
	MaxCount *int `json:"maxCount" change:"scales"`
	// Zones spread the workers.
	Zones []int `json:"zones" change:"rolls"`
	// OS is the operating system. No Windows pool has ever been booted. Default: linux.
	OS OS `json:"os" change:"rolls"`
	// Windows has the settings that need os windows.
	Windows WindowsServer `json:"windows"`
	// Image is a marketplace URN, whose version may be latest, or the ID of a managed image or of a version in a gallery.
	// Default: the latest Ubuntu 24.04 that fits the size, or Windows Server Core.
	Image string `json:"image" change:"rolls"`
	// ImagePlan says that the marketplace image has a purchase plan, whose terms the subscription has accepted.
	// Default: false.
	ImagePlan bool `json:"imagePlan" change:"rolls" example:"true"`
	// TrustedLaunch turns on secure boot and a virtual TPM. Default: false.
	TrustedLaunch bool `json:"trustedLaunch" change:"rolls" example:"true"`
	// AcceleratedNetworking gives the NICs a path past the host. Default: false.
	AcceleratedNetworking bool `json:"acceleratedNetworking" change:"rolls" example:"true"`
	// SubnetCIDR has the cluster make a subnet for the pool, which pools may share. Default: the node subnet.
	SubnetCIDR string `json:"subnetCIDR" change:"rolls"`
	// SubnetID names a subnet of the existing network. Default: the node subnet.
	SubnetID string `json:"subnetId" change:"rolls"`
	// Labels go on each Node, beside lazuli.io/pool.
	Labels map[string]string `json:"labels" change:"inPlace" example:"{team: shop}"`
	// Taints are written key=value:Effect or key:Effect.
	Taints []string `json:"taints" change:"inPlace" example:"['team=shop:NoSchedule']"`
	// OSDisk is the system disk.
	OSDisk OSDisk `json:"osDisk" change:"rolls"`
	// Kubelet tunes the kubelets.
	Kubelet Kubelet `json:"kubelet" change:"rolls"`
	// Sysctls are kernel settings, such as vm.max_map_count.
	Sysctls map[string]string `json:"sysctls" change:"rolls" node:"sysctls" example:"{vm.max_map_count: 262144}"`
	// Rollout paces the replacement of workers.
	Rollout Rollout `json:"rollout" change:"inPlace"`
	// Repair replaces workers that stay broken.
	Repair Repair `json:"repair" change:"inPlace"`
	// Spot runs the pool on spare capacity, which Azure takes back with 30 seconds' notice.
	Spot Spot `json:"spot" change:"rolls"`
	// DataDisks are blank disks on each worker, by name.
	DataDisks map[string]DataDisk `json:"dataDisks" change:"rolls"`
	// Extensions are Azure VM extensions, by name.
	Extensions map[string]Extension `json:"extensions" change:"rolls"`
	// KeyVaultCertificates go to each worker with their keys: to /var/lib/waagent, or on Windows to the machine's store
	// My.
	KeyVaultCertificates []VaultCertificates `json:"keyVaultCertificates" change:"rolls"`

	defaults poolDefaults
}

// Repair has the control plane replace a pool's broken workers.
type Repair struct {
	// Enabled switches repairs on. A pool returns to its size without them too. Default: true.
	Enabled *bool `json:"enabled" example:"false"`
	// After is how long a worker may fail to join or to be Ready, from 1m to 24h. It must outlast a boot. Default: 10m.
	After time.Duration `json:"after" example:"20m"`
}

// Spot runs a pool on Azure's spare capacity, which Azure takes back with 30 seconds' notice.
type Spot struct {
	// Enabled makes the workers spot VMs. Default: false.
	Enabled bool `json:"enabled"`
	// MaxPrice is in US dollars an hour, or -1 for up to the ordinary price. Default: -1.
	MaxPrice float64 `json:"maxPrice"`
}

func (s *Spot) resolve(at place) {
	const lowestPrice, highestPrice = 0.00001, 1000
	defaultTo(&s.MaxPrice, -1)
	switch price := fmt.Sprint(s.MaxPrice); {
	case s.MaxPrice == -1:
	case !(s.MaxPrice >= lowestPrice && s.MaxPrice <= highestPrice):
		at.key("maxPrice").refuse(price,
			"give US dollars an hour, from 0.00001 to 1000, or -1 for up to the ordinary price")
	case !s.Enabled:
		at.key("maxPrice").refuse(price, "only a spot pool has a price; set spot.enabled, or remove this")
	}
}

// OS is a worker's operating system.
type OS string

// The kinds of [OS].
const (
	Linux   OS = "linux"
	Windows OS = "windows"
)

// Resolve fills in defaults and checks every rule, those for the pool's name included.
func (p NodePool) Resolve(name string) (NodePool, error) {
	return resolved(p, "nodePools", func(p *NodePool, at place) { p.resolve(at.key(name), name) })
}

func (p *NodePool) resolve(at place, name string) {
	checkName(at, name)
	resolveSize(at.key("size"), &p.Size, vmsize.ForWorkers)
	p.resolveCounts(at)
	checkZones(at.key("zones"), p.Zones)
	p.Zones = slices.Sorted(slices.Values(p.Zones))
	choose(at.key("os"), &p.OS, []OS{Linux, Windows})
	p.defaults.image.clear(&p.Image)
	p.resolveWindows(at)
	p.defaults.image.fill(&p.Image, pins.Newest.Of(pins.Ubuntu(vmsize.Architecture(p.Size))))
	checkImage(at, p.Image, p.OS, p.Size, p.ImagePlan, p.TrustedLaunch)
	checkLabels(at.key("labels"), p.Labels)
	p.Taints = resolveTaints(at.key("taints"), p.Taints)
	p.OSDisk.resolve(at.key("osDisk"))
	p.Kubelet.resolve(at.key("kubelet"))
	checkSysctls(at.key("sysctls"), p.Sysctls, p.OS)
	p.Rollout.resolve(at.key("rollout"))
	defaultTo(&p.Repair.Enabled, new(true))
	resolveDuration(at.key("repair").key("after"), &p.Repair.After, 10*time.Minute, time.Minute, 24*time.Hour)
	p.Spot.resolve(at.key("spot"))
	p.resolveDataDisks(at)
	checkExtensions(at.key("extensions"), p.Extensions)
	checkVaults(at.key("keyVaultCertificates"), p.KeyVaultCertificates)
	p.checkAutoscaling(at)
}

// ValidateIn checks that a resolved pool fits a cluster with these tags and this pod network.
func (p NodePool) ValidateIn(name string, tags Tags, cni CNI) error {
	_, err := resolved(p, "nodePools", func(p *NodePool, at place) { p.checkIn(at.key(name), tags, cni) })
	return err
}

func (p NodePool) checkIn(at place, tags Tags, cni CNI) {
	p.checkTags(at, tags)
	switch {
	case p.OS != Windows || cni == Routes:
	case cni == Overlay:
		at.key("os").refuse(string(p.OS), "Windows cannot join the overlay; set network.cni to routes, and if the cluster "+
			"is running, run pulumi up for that move before you add this pool")
	default:
		at.key("os").refuse(string(p.OS),
			"Windows has no other pod network than routes; use that for network.cni, or linux")
	}
}

func (p *NodePool) resolveCounts(at place) {
	const largestSet = 1000
	switch p.defaults.count.clear(&p.Count); {
	case p.MinCount == nil && p.MaxCount == nil:
		p.defaults.count.fill(&p.Count, 3)
		at.key("count").between(*p.Count, 0, largestSet)
	case p.Count != nil:
		at.key("count").refuse(strconv.Itoa(*p.Count), "give either count, or minCount and maxCount")
	case p.MinCount == nil:
		at.key("minCount").refuse("", "give it together with maxCount; it may be 0")
	case p.MaxCount == nil:
		at.key("maxCount").refuse("", "give it together with minCount")
	default:
		at.key("minCount").between(*p.MinCount, 0, largestSet)
		at.key("maxCount").between(*p.MaxCount, min(max(*p.MinCount, 0), largestSet), largestSet)
	}
}

// Bounds returns the fewest and the most workers of a resolved pool.
func (p NodePool) Bounds() (fewest, most int) {
	return *cmp.Or(p.Count, p.MinCount, new(0)), *cmp.Or(p.Count, p.MaxCount, new(0))
}

// Peak is the most workers that a resolved pool has at once, in a rollout.
func (p NodePool) Peak() int {
	_, most := p.Bounds()
	return most + min(p.Rollout.Surge(most), most)
}

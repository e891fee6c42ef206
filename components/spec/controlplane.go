package spec

import (
	"strconv"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// ControlPlane describes the VMs that run etcd and the API server.
type ControlPlane struct {
	// Count is 1, 3 or 5. Default: 3.
	Count int `json:"count" change:"scales"`
	// Size is an x86-64 or Arm VM size. Default: Standard_D4s_v5.
	Size string `json:"size" change:"replaces"`
	// Zones spread the nodes, which take them in turn. Without zones the nodes share an availability set.
	Zones []int `json:"zones" change:"refused"`
	// Addresses are the nodes' addresses, in order. Default: the five after the first usable one of their subnet.
	Addresses []string `json:"addresses" change:"refused"`
	// Image is a marketplace URN, whose version may be latest, or the ID of a managed image or of a version in a gallery.
	// Default: the latest Ubuntu 24.04 that fits the size.
	Image string `json:"image" change:"replaces"`
	// ImagePlan says that the marketplace image has a purchase plan, whose terms the subscription has accepted.
	// Default: false.
	ImagePlan bool `json:"imagePlan" change:"replaces"`
	// TrustedLaunch turns on secure boot and a virtual TPM. Default: false.
	TrustedLaunch bool `json:"trustedLaunch" change:"replaces"`
	// AcceleratedNetworking gives the NICs a path past the host. Default: false.
	AcceleratedNetworking bool `json:"acceleratedNetworking" change:"refused"`
	// OSDisk is the system disk.
	OSDisk OSDisk `json:"osDisk" change:"replaces"`
	// APIServer tunes kube-apiserver.
	APIServer APIServer `json:"apiServer" change:"restarts"`
	// ControllerManager tunes kube-controller-manager.
	ControllerManager Controller `json:"controllerManager" change:"restarts"`
	// Scheduler tunes kube-scheduler.
	Scheduler Controller `json:"scheduler" change:"restarts"`
	// CertificateLifetime is how long the control plane's and the kubelets' certificates last, from 5m. They renew themselves.
	// Default: 8760h.
	CertificateLifetime time.Duration `json:"certificateLifetime" change:"restarts"`
	// Metrics lets pods scrape etcd, the scheduler, the controller manager and the agent. Default: false.
	Metrics bool `json:"metrics" change:"restarts"`
	// Allow gives every namespace what otherwise only kube-system has, and those that are labelled for it.
	Allow Allowances `json:"allow" change:"restarts"`

	defaultImage filled[string]
}

// Allowances each turn off a safeguard against tenants.
type Allowances struct {
	// TenantPods lets a pod run on a control-plane node if it tolerates the taint. Default: false.
	TenantPods bool `json:"tenantPods" since:"3"`
	// SystemPriorities lets a pod have the priority classes system-node-critical and system-cluster-critical.
	// Default: false.
	SystemPriorities bool `json:"systemPriorities" since:"3"`
	// ExternalIPs lets a Service name any address as its own, and so take the traffic that is meant for it. Default: false.
	ExternalIPs bool `json:"externalIPs" since:"3"`
}

// Resolve fills in defaults and checks every rule.
func (c ControlPlane) Resolve() (ControlPlane, error) {
	return resolved(c, "controlPlane", (*ControlPlane).resolve)
}

func (c *ControlPlane) resolve(at place) {
	defaultTo(&c.Count, 3)
	if c.Count < 1 || c.Count > naming.MaxMembers || c.Count%2 == 0 {
		at.key("count").refuse(strconv.Itoa(c.Count), "etcd needs an odd number of members; use 1, 3 or 5")
	}
	resolveSize(at.key("size"), &c.Size, vmsize.ForControlPlane)
	checkZones(at.key("zones"), c.Zones)
	c.checkAddresses(at.key("addresses"))
	c.defaultImage.refill(&c.Image, pins.Newest.Of(pins.Ubuntu(vmsize.Architecture(c.Size))))
	checkImage(at, c.Image, Linux, c.Size, c.ImagePlan, c.TrustedLaunch)
	c.OSDisk.resolve(at.key("osDisk"))
	if c.OSDisk.Ephemeral {
		at.key("osDisk").key("ephemeral").refuse("true",
			"Azure may wipe such a disk, and the node would stay down until the next update; remove this")
	}
	const year = 365 * 24 * time.Hour
	resolveDuration(at.key("certificateLifetime"), &c.CertificateLifetime, year, 5*time.Minute, year)
	c.APIServer.check(at.key("apiServer"))
	checkFlags(at.key("controllerManager").key("extraArgs"), c.ControllerManager.ExtraArgs, controllerFlags.MatchString)
	checkFlags(at.key("scheduler").key("extraArgs"), c.Scheduler.ExtraArgs, controllerFlags.MatchString)
}

package spec

// filled remembers a default that Resolve has derived from other settings, or from the newest node release. The next
// Resolve derives it anew unless the caller has replaced it, so that parsed settings can be edited.
type filled[T comparable] struct{ value T }

func (f *filled[T]) fill(setting *T, fallback T) {
	var zero T
	if *setting == zero {
		*setting, f.value = fallback, fallback
	}
}

func (f *filled[T]) clear(setting *T) {
	var zero T
	if *setting == f.value {
		*setting = zero
	}
	f.value = zero
}

func (f *filled[T]) refill(setting *T, fallback T) {
	f.clear(setting)
	f.fill(setting, fallback)
}

// filledPointer is [filled] for a pointer, which a caller can replace or write through.
type filledPointer[T comparable] struct {
	pointer *T
	value   T
}

func (f *filledPointer[T]) fill(setting **T, fallback T) {
	if *setting == nil {
		*setting = &fallback
		f.pointer, f.value = *setting, fallback
	}
}

func (f *filledPointer[T]) clear(setting **T) {
	if f.pointer != nil && *setting == f.pointer && **setting == f.value {
		*setting = nil
	}
	*f = filledPointer[T]{}
}

func (f *filledPointer[T]) refill(setting **T, fallback T) {
	f.clear(setting)
	f.fill(setting, fallback)
}

// clusterDefaults are kept apart from their blocks, which callers compare with values of their own.
type clusterDefaults struct {
	network                   networkDefaults
	recordName                filled[string]
	metricsServer, autoscaler filledPointer[bool]
}

type networkDefaults struct {
	cidr, controlPlaneSubnet, nodeSubnet filled[string]
	egress                               filled[EgressType]
}

func (d *networkDefaults) clear(n *Network) {
	d.cidr.clear(&n.CIDR)
	d.controlPlaneSubnet.clear(&n.ControlPlaneSubnetCIDR)
	d.nodeSubnet.clear(&n.NodeSubnetCIDR)
	d.egress.clear(&n.Egress.Type)
}

type poolDefaults struct {
	image          filled[string]
	count          filledPointer[int]
	windowsVersion filled[int]
	windowsTaint   filledPointer[bool]
	// addedTaint says that the pool has windowsTaint from a default.
	addedTaint bool
}

package nodeconfig

// Rollout lists the scale sets that one owner wants.
type Rollout struct {
	// Owner names the gate that carries it out. Its sets that are not listed get drained and deleted.
	Owner string `json:"owner"`
	// Sets are those that are wanted.
	Sets []WantedSet `json:"sets"`
}

// WantedSet is the current generation of one pool, or of its part in one zone.
type WantedSet struct {
	// Name is the scale set's.
	Name string `json:"name"`
	// ConfigURL locates its workers' [Config].
	ConfigURL string `json:"configUrl"`
	// Tags go on the scale set.
	Tags map[string]string `json:"tags"`
	// Zone is set if the pool has a set for each.
	Zone int `json:"zone,omitempty"`
	// MinCount is the fewest workers. The set keeps its live size if that is from MinCount to MaxCount.
	MinCount int `json:"minCount"`
	// MaxCount is the most, and equals MinCount for a fixed size.
	MaxCount int `json:"maxCount"`
	// MaxSurge is how many extra workers may exist meanwhile: a number, such as "2", or a share, such as "25%".
	MaxSurge string `json:"maxSurge"`
	// MaxUnavailable is how many may be missing, in the same form.
	MaxUnavailable string `json:"maxUnavailable"`
	// DrainTimeoutSeconds is how long a node's pods may take to leave.
	DrainTimeoutSeconds int `json:"drainTimeoutSeconds"`
	// Extensions names those that must succeed on each worker.
	Extensions []string `json:"extensions,omitempty"`
	// Refill has the control plane replace the workers that are evicted or deleted, up to MinCount.
	Refill bool `json:"refill,omitempty"`
	// RenewImage has the control plane give the set a later version of its image once its own is withdrawn.
	RenewImage bool `json:"renewImage,omitempty"`
	// RepairAfterSeconds is how long a worker may be broken before the control plane replaces it. With 0 it never does.
	RepairAfterSeconds int `json:"repairAfterSeconds,omitempty"`
	// Labels go on each Node.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints go on each Node, and are written key=value:Effect.
	Taints []string `json:"taints,omitempty"`
}

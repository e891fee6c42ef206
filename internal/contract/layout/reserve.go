package layout

import "fmt"

// Resources are a machine's, or a part of them.
type Resources struct{ MilliCPU, MemoryMiB int }

// CPU is a Kubernetes quantity.
func (r Resources) CPU() string { return fmt.Sprint(r.MilliCPU, "m") }

// Memory is a Kubernetes quantity.
func (r Resources) Memory() string { return fmt.Sprint(r.MemoryMiB, "Mi") }

// Reserve is what a kubelet keeps from pods for itself and the runtime. For Linux the figures are those of AKS.
func Reserve(machine Resources, maxPods int, windows bool) Resources {
	if windows {
		return Resources{MilliCPU: 500, MemoryMiB: 2048} // It enforces no limit on itself.
	}
	cores := machine.MilliCPU / 1000
	return Resources{
		MilliCPU:  min(20+40*cores, 60+20*cores, 100+10*cores, 740),
		MemoryMiB: min(20*maxPods+50, machine.MemoryMiB/4),
	}
}

// Allocatable is what is left for pods, after the reserve and the kubelet's default threshold for evictions.
func Allocatable(machine Resources, maxPods int, windows bool) Resources {
	reserved, evictionMiB := Reserve(machine, maxPods, windows), 100
	if windows {
		evictionMiB = 500
	}
	return Resources{machine.MilliCPU - reserved.MilliCPU, machine.MemoryMiB - reserved.MemoryMiB - evictionMiB}
}

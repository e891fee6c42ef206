package layout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// The figures are those that AKS documents.
func TestTheReserveFollowsTheSizeAndThePods(t *testing.T) {
	for cores, want := range map[int]int{1: 60, 2: 100, 4: 140, 8: 180, 16: 260, 32: 420, 64: 740, 96: 740} {
		assert.Equal(t, want, layout.Reserve(layout.Resources{MilliCPU: cores * 1000}, 110, false).MilliCPU, cores)
	}
	assert.Equal(t, "650Mi", layout.Reserve(layout.Resources{MemoryMiB: 8192}, 30, false).Memory())
	assert.Equal(t, "1024Mi", layout.Reserve(layout.Resources{MemoryMiB: 4096}, 70, false).Memory())

	machine := layout.Resources{MilliCPU: 4000, MemoryMiB: 16384}
	assert.Equal(t, layout.Resources{MilliCPU: 3860, MemoryMiB: 14034}, layout.Allocatable(machine, 110, false))
	assert.Equal(t, layout.Resources{MilliCPU: 3500, MemoryMiB: 13836}, layout.Allocatable(machine, 110, true))
}

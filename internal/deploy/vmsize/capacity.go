package vmsize

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Cores is what a size counts for in a quota, or 0 if its name does not tell.
func Cores(size string) int {
	match := namePattern.FindStringSubmatch(strings.ToLower(size))
	if match == nil {
		return 0
	}
	family, version := match[1], strings.TrimSuffix(match[5], "_promo")
	number, _ := strconv.Atoi(match[2]) // It is then zero.
	// In the oldest series the number is a rank, which only for the smallest sizes equals the cores.
	switch {
	case family == "g" || family == "gs":
		return 0
	case family == "a" && version == "", (family == "d" || family == "ds") && match[4] == "" && version <= "_v2":
		if number > 2 {
			return 0
		}
		return max(number, 1)
	}
	return number
}

// Minimum is the least that a kind of node can run on.
type Minimum struct {
	node       string
	Cores, GiB int64
}

// The minimums. The control plane's is kubeadm's.
var (
	ForControlPlane = Minimum{"a control-plane node", 2, 2}
	ForWorkers      = Minimum{"a worker", 1, 1}
)

// Excludes reports whether a size's name shows that it is too small.
func (m Minimum) Excludes(size string) bool {
	family, features := parse(size)
	hasUnderOneGiB := slices.Contains([]string{"standard_a0", "standard_b1ls"}, strings.ToLower(size))
	hasOneGiB := family == "b" && strings.Contains(features, "t")
	cores := int64(Cores(size))
	return hasUnderOneGiB || (hasOneGiB && m.GiB > 1) || (cores > 0 && cores < m.Cores)
}

// Remedy is for a size that is too small.
func (m Minimum) Remedy() string {
	return fmt.Sprintf("%s needs at least %d vCPU and %d GiB of memory; use a larger size, such as Standard_D2s_v5",
		m.node, m.Cores, m.GiB)
}

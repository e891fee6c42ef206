package host

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ShedPages gives the kernel back the pages of this program's file, most of which only its start has touched. Those in
// use return.
func ShedPages() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err != nil || strings.Contains(access, "w") ||
			!strings.HasSuffix(line, " "+self+"\n") {
			continue
		}
		if _, _, failure := unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_PAGEOUT); failure != 0 {
			return failure
		}
	}
	return err
}

package host

import "golang.org/x/sys/unix"

// MemoryMiB is the machine's, in whole GiB as its size has it. The kernel shows a little less.
func MemoryMiB() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad pointer.
	return int((info.Totalram*uint64(info.Unit)-1)>>30+1) << 10
}

func (local) Space(dir string) (Space, error) {
	var found unix.Statfs_t
	err := unix.Statfs(dir, &found)
	return Space{Free: int64(found.Bfree) * found.Bsize, Total: int64(found.Blocks) * found.Bsize}, err
}

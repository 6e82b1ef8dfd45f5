//go:build linux || darwin

package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiskFull reports whether the disk under dir has no room to blame a child for
// how it ended. A program that fails often deletes what it had half written, so
// after a failure a nearly full disk counts too.
func DiskFull(dir string, failed bool) bool {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return false
	}
	free := disk.Bavail
	if os.Geteuid() == 0 { // who may use the reserve
		free = disk.Bfree
	}
	const nearly = 64 << 20
	return free == 0 || disk.Files > 0 && disk.Ffree == 0 ||
		failed && free < disk.Blocks/100 && free*uint64(disk.Bsize) < nearly
}

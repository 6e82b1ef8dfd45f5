package lang

import (
	"fmt"
	"os"
	"syscall"
)

// capMemory has the kernel refuse one huge allocation. While that is being filled, the
// collector can hold the watcher up. If this fails, the watcher is still there.
func capMemory() {
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err == nil {
		// Address space is reserved ahead of use, and not given back.
		limit := pages*uint64(os.Getpagesize()) + 2*MaxMemory
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
	}
}

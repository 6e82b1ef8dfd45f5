package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages is for checking many files, a quarter of which otherwise goes on page faults.
// Go has no setting for it, but its heap grows first into the room that a freed slice leaves.
func useHugePages() {
	_ = unix.Madvise(make([]byte, 40<<20), unix.MADV_HUGEPAGE)
	runtime.GC()
}

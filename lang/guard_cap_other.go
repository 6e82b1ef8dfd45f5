//go:build !linux

package lang

// capMemory leaves the limit to the watcher alone.
func capMemory() {}

//go:build !linux && !darwin

package live

import "os"

// Loops do not run on these systems.

func inForeground(*os.File) bool { return true }

func onSuspend(func(stop func())) {}

func startWatchdog(*os.File) (tell func(shown bool)) { return func(bool) {} }

// DropTyped does nothing here.
func DropTyped() {}

package main

import (
	"fmt"
	"runtime/debug"

	"bclaw/compiler/plan"
	"bclaw/runtime/store"
)

// release is for a packager: go build -ldflags '-X main.release=v1.2.3'.
var release string

// version is otherwise what Go recorded: a tag, or the time and hash of a commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionText() string {
	return fmt.Sprintf("%s\nplan format %d\nstore and campaign format %d", version(), plan.Version, store.Version)
}

package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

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

// addVersion does without cobra's own flag, whose template would keep every method of every type in the binary.
func addVersion(root *cobra.Command) {
	asked := root.Flags().Bool("version", false, "print the version of bclaw and of its stored formats")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*asked {
			return cmd.Help()
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "bclaw %s\nplan format %d\nstore format %d\n", version(), plan.Version, store.Version)
		return err
	}
}

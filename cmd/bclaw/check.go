package main

import (
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/lang"
	"bclaw/runtime/campaign/admit"
)

func init() { commands = append(commands, newCheckCommand) }

var checkFormats = map[string]func(io.Writer, lang.Diagnostics) error{
	"text":   diagnostics.Text,
	"json":   diagnostics.JSON,
	"sarif":  func(w io.Writer, faults lang.Diagnostics) error { return diagnostics.SARIF(w, faults, compiler.Top()) },
	"github": func(w io.Writer, faults lang.Diagnostics) error { return diagnostics.GitHub(w, faults, compiler.Top()) },
}

func newCheckCommand() *cobra.Command {
	var (
		format string
		strict bool
		search compiler.Search
		vars   varsFlag
	)
	formats := lang.OneOf(slices.Sorted(maps.Keys(checkFormats)))
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Find every fault in plans, without running anything",
		Long: `Check reports every fault in the files and in what they import.

With no arguments it checks each plan.hcl, *.bclaw.hcl and .bclaw/**/*.hcl (or .cue)
in and below the current folder that git does not ignore.
bclaw explain CODE describes a fault, with an example and its mend.`,
		Example: "  bclaw check\n  bclaw check plan.hcl --strict --var package=./parser\n  bclaw check --format sarif > bclaw.sarif",
		GroupID: groupPlans,
		RunE: func(cmd *cobra.Command, named []string) error {
			// Checking makes much garbage and keeps little, so by default the collector runs every few files.
			debug.SetGCPercent(800)
			debug.SetMemoryLimit(lang.MaxMemory)
			write := checkFormats[format]
			if write == nil {
				return usageError{fmt.Errorf("--format takes %s, not %q", formats, format)}
			}
			paths, err := planFiles(named, search)
			if err != nil {
				return err
			}
			if len(paths) >= 200 {
				useHugePages()
			}
			faults := compiler.Check(paths, vars, admit.Inspector(cmd.Context()))
			if err := write(cmd.OutOrStdout(), faults); err != nil {
				return err
			}
			if format == "text" {
				fmt.Fprintln(cmd.OutOrStdout(), checkSummary(len(paths), faults))
			}
			if faults.HasErrors() || strict && len(faults) > 0 {
				return exitFailed
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", formats)
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&search.Tracked, "tracked", false, "check the files named and every plan that git tracks, as for a commit")
	excludeFlag(cmd, &search)
	vars.register(cmd)
	return cmd
}

func checkSummary(files int, faults lang.Diagnostics) string {
	switch errors := len(faults.Errors()); {
	case files == 0:
		return "No plan files here: name one, or see bclaw check --help."
	case len(faults) == 0:
		return "Checked " + terminal.Count(files, "file") + ": no faults."
	default:
		return "Checked " + terminal.Count(files, "file") + ": " + terminal.Count(errors, "error") + ", " + terminal.Count(len(faults)-errors, "warning") + "."
	}
}

package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/rehearsal"
	"bclaw/compiler"
)

func init() { commands = append(commands, newTestCommand) }

func newTestCommand() *cobra.Command {
	var (
		only   string
		strict bool
		vars   varsFlag
	)
	cmd := &cobra.Command{
		Use:   "test [FILE...]",
		Short: "Run the test blocks of plans, with scripted agents and commands",
		Long: `Test plays each test block's script on the engine, compares the route and the ending with those
that it states, and lists the branches that no test took. It starts no agent and no command.

With no arguments it reads the files that bclaw check would. A test looks like this:

  test "a red run is tried again" {
    protocol = "implementation"
    script   = { verify = ["red", "green"] }
    route    = ["bind", "execute", "verify", "execute", "verify", "handoff_ready"]
    ends     = "completed"
  }`,
		Example: "  bclaw test\n  bclaw test plan.hcl --run 'tried again'\n  bclaw test --strict --json",
		GroupID: groupPlans,
	}
	asJSON := jsonFlag(cmd, "print one JSON object")
	cmd.Flags().StringVar(&only, "run", "", "run only the tests whose \"TARGET: NAME\" matches this `REGEXP`")
	cmd.Flags().BoolVar(&strict, "strict", false, "also fail if there is no test, or a branch that none takes")
	cmd.MarkFlagsMutuallyExclusive("run", "strict")
	vars.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, named []string) error {
		filter, err := regexp.Compile(only)
		if err != nil {
			return usageError{fmt.Errorf("--run takes a regular expression: %w", err)}
		}
		paths, err := planFiles(named, compiler.Search{})
		if err != nil {
			return err
		}
		suite, faults := compiler.Tests(paths, vars)
		if suite == nil {
			return refuse(cmd, faults)
		}
		var report rehearsal.Report
		for _, test := range suite.Tests {
			if filter.MatchString(test.Title()) {
				report.Results = append(report.Results, rehearsal.Run(test))
			}
		}
		if only == "" {
			report.Coverage = new(rehearsal.Cover(suite, report.Results))
		} else if report.Results == nil {
			return errors.New("no test matches --run; without it, each test is listed")
		}
		if err := writeReport(cmd.OutOrStdout(), report, *asJSON); err != nil {
			return err
		}
		if report.Failed() > 0 || strict && (report.Results == nil || report.Coverage.Missed != nil) {
			return exitFailed
		}
		return nil
	}
	return cmd
}

func writeReport(out io.Writer, report rehearsal.Report, asJSON bool) (err error) {
	switch {
	case asJSON:
		return writeJSON(out, report.JSON())
	case report.Results == nil:
		_, err = fmt.Fprintln(out, "No tests here: bclaw test --help shows how to write one.")
	default:
		_, err = io.WriteString(out, report.Text())
	}
	return err
}

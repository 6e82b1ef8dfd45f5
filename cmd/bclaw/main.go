// Command bclaw checks, compiles and runs bounded agent loops.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
)

// Exit statuses. One that a signal causes is 128 plus its number.
const (
	exitFailed    exitStatus = 1
	exitUsage     exitStatus = 2
	exitBlocked   exitStatus = 3
	exitPaused    exitStatus = 4
	exitCancelled exitStatus = 5
)

// exitStatus is returned by a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a fault in the command line that only the command itself can see.
type usageError struct{ error }

func main() { os.Exit(int(execute())) }

func execute() exitStatus {
	root := newRootCommand()
	// Cobra returns its own errors before this hook runs, and those are all about usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra would test these only after this hook.
		if err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		dir := root.Flag("directory").Value.String()
		if err := os.Chdir(dir); err != nil {
			return usageError{fmt.Errorf("cannot change to the folder %q that -C names: %w", dir, errors.Unwrap(err))}
		}
		return nil
	}

	// A shell runs what completion prints, so a misspelt shell must not get the help.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd) {
		addCompletions(root)
	}

	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	fmt.Fprint(os.Stderr, terminal.Lines("bclaw: "+err.Error(), ""))
	if _, ok := errors.AsType[usageError](err); ok || !started {
		if cmd.Runnable() {
			fmt.Fprintf(os.Stderr, "Usage: %s\n", cmd.UseLine())
		}
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// commands is filled by the file of each command.
var commands []func() *cobra.Command

// Groups in the help text.
const (
	groupPlans = "plans"
	groupLoops = "loops"
	groupStore = "store"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "bclaw",
		Short:         "Agent loops that end, and that cannot succeed without fresh evidence",
		Example:       "  bclaw demo\n  bclaw init\n  bclaw check\n  bclaw run plan.hcl --goal 'TestParse fails on CRLF input'",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringP("directory", "C", ".", "run as if started in this folder")
	root.AddGroup(&cobra.Group{ID: groupPlans, Title: "Plans:"}, &cobra.Group{ID: groupLoops, Title: "Loops:"}, &cobra.Group{ID: groupStore, Title: "The store:"})
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

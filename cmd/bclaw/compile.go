package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

func init() { commands = append(commands, newCompileCommand) }

func newCompileCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:     "compile FILE",
		Short:   "Print a loop as canonical JSON, with its digest",
		Long:    "Compile checks a plan and prints one of its loops with everything resolved.\nThe output is all that a run reads, and bclaw run takes it in place of the source.",
		Example: "  bclaw compile plan.hcl --goal 'Fix the parser' > plan.json",
		GroupID: groupPlans,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			compiled, err := flags.compile(cmd, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", plan.Canonical(compiled.Plan))
			return err
		},
	}
	flags.register(cmd)
	return cmd
}

// planFlags are the flags of every command that turns a file into one loop.
type planFlags struct {
	loop, goal string
	vars       varsFlag
	// preview does without a goal.
	preview bool
}

func (f *planFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.loop, "loop", "", "the loop, if the plan has several")
	cmd.Flags().StringVar(&f.goal, "goal", "", "the goal, in place of the loop's own")
	f.vars.register(cmd)
}

// compile prints the plan's errors, if it has any, and then returns exitFailed.
func (f *planFlags) compile(cmd *cobra.Command, path string) (*compiler.Compiled, error) {
	// An unset shell variable must not quietly select the plan's own goal or loop.
	for name, value := range map[string]string{"loop": f.loop, "goal": f.goal} {
		if value == "" && cmd.Flags().Changed(name) {
			return nil, usageError{fmt.Errorf("--%s is empty", name)}
		}
	}
	compiled, faults := compiler.Compile(path, compiler.Options{Loop: f.loop, Goal: f.goal, Vars: f.vars, Preview: f.preview})
	if compiled == nil {
		return nil, refuse(cmd, faults)
	}
	return compiled, nil
}

// refuse prints the errors that keep a file from being used.
func refuse(cmd *cobra.Command, faults lang.Diagnostics) error {
	return cmp.Or[error](diagnostics.Text(cmd.ErrOrStderr(), faults.Errors()), exitFailed)
}

// varsFlag gathers --var. Unlike pflag's own maps, it does not split a value at commas.
type varsFlag map[string]string

func (v *varsFlag) register(cmd *cobra.Command) {
	*v = varsFlag{}
	cmd.Flags().Var(v, "var", "give a variable a value; repeat it for more")
}

func (v *varsFlag) Set(arg string) error {
	name, value, ok := strings.Cut(arg, "=")
	if !ok || name == "" {
		return errors.New("write NAME=VALUE")
	}
	(*v)[name] = value
	return nil
}

func (*varsFlag) String() string { return "" }

func (*varsFlag) Type() string { return "NAME=VALUE" }

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/compiler"
)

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
	if err := notEmpty(cmd, "loop", "goal"); err != nil {
		return nil, err
	}
	compiled, faults := compiler.Compile(path, compiler.Options{Loop: f.loop, Goal: f.goal, Vars: f.vars, Preview: f.preview})
	if compiled == nil {
		return nil, refuse(cmd, faults)
	}
	return compiled, nil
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

func jsonFlag(cmd *cobra.Command, usage string) *bool { return cmd.Flags().Bool("json", false, usage) }

func excludeFlag(cmd *cobra.Command, search *compiler.Search) {
	cmd.Flags().StringArrayVar(&search.Exclude, "exclude", nil, "leave out the files and folders that match this `GLOB`; repeat it for more")
}

// notEmpty refuses a flag that is given as "": an unset shell variable must not quietly select the default.
func notEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return usageError{fmt.Errorf("--%s is empty", name)}
		}
	}
	return nil
}

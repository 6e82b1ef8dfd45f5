package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/forecast"
	"bclaw/cmd/bclaw/rehearsal"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/compiler/script"
	"bclaw/lang"
	"bclaw/runtime/brief"
	"bclaw/runtime/paths"
)

func init() { commands = append(commands, newPlanCommand) }

func newPlanCommand() *cobra.Command {
	flags := planFlags{preview: true}
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show a loop's steps, what is proved of it, and its worst case",
		Long: `Plan shows what a loop would do: its steps, who runs each and what it may write, what the checker
proved, and the most turns and time that it can take. It runs nothing, and needs no goal or repository.`,
		Example: "  bclaw plan plan.hcl\n  bclaw plan plan.hcl --json | jq .max_turns\n  bclaw plan plan.hcl --brief execute --goal 'Add a --quiet flag'",
		GroupID: groupPlans,
		Args:    cobra.ExactArgs(1),
	}
	flags.register(cmd)
	asJSON := jsonFlag(cmd, "print one JSON object")
	part := cmd.Flags().String("brief", "", "print what an agent would be told in this `PHASE`, or PHASE/SLOT")
	cmd.MarkFlagsMutuallyExclusive("json", "brief")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		compiled, err := flags.compile(cmd, args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("brief") {
			return previewBrief(cmd.OutOrStdout(), compiled, *part)
		}
		f := forecast.Of(compiled.Plan, compiled.Warnings)
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), f)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), f.Text())
		return err
	}
	return cmd
}

func previewBrief(out io.Writer, compiled *compiler.Compiled, name string) error {
	loop := *compiled.Plan
	loop.Goal = cmp.Or(loop.Goal, "[the goal]")
	part, err := briefedPart(&loop, name)
	if err != nil {
		return usageError{err}
	}
	top := compiler.Top()
	var sources []string
	for _, source := range compiled.Sources {
		if rel, inside := paths.Below(top, source); inside {
			sources = append(sources, rel)
		}
	}
	text, err := rehearsal.Brief(&loop, part, sources, brief.NewMemory(os.DirFS(top), loop.Memory))
	if err == nil {
		_, err = io.WriteString(out, terminal.Lines(text, ""))
	}
	return err
}

func briefedPart(loop *plan.Plan, name string) (script.Part, error) {
	part, choices := script.Parts(loop)[name], []string(nil)
	for step := range loop.Protocol.Walk() {
		if step.Phase == nil || step.Phase.Work == nil {
			continue
		}
		choices = append(choices, step.Name)
		if slots := loop.Roles[step.Phase.Work.Role]; len(slots) > 1 {
			for _, slot := range slots {
				choices = append(choices, script.Part{Phase: step.Name, Who: slot.ID}.String())
			}
		}
	}
	switch {
	case choices == nil:
		return part, fmt.Errorf("loop %q has no phase with a role, so no brief", loop.Loop)
	case !slices.Contains(choices, part.Phase):
		return part, fmt.Errorf("--brief takes a phase with a role, not %q: %s", name, lang.OneOf(choices))
	}
	return part, nil
}

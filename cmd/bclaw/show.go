package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
)

func init() { commands = append(commands, newShowCommand) }

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Show a loop, its gates and the reasons for their decisions",
		Example: "  bclaw show\n  bclaw show ID --artifact handoff | git apply --stat",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd, "print one JSON object")
	artifact := cmd.Flags().String("artifact", "", "print the body of the latest artifact of this `TYPE`, or of the one with this id")
	cmd.MarkFlagsMutuallyExclusive("json", "artifact")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, l, err := readLoop(cmd.Context(), args)
		out := cmd.OutOrStdout()
		switch {
		case err != nil:
			return err
		case cmd.Flags().Changed("artifact"):
			return showArtifact(out, l, *artifact)
		case *asJSON:
			return writeJSON(out, describeLoop(l))
		}
		if err := terminal.Show(out, l); err != nil {
			return err
		}
		say := terminal.Here
		say.Shown = true
		terminal.Ending(out, l, delivery(cmd.Context(), p, l), say)
		return nil
	}
	return cmd
}

// loopJSON is what show --json prints.
type loopJSON struct {
	loops.Summary
	Start     tree.Snapshot       `json:"start"`
	Tree      tree.Snapshot       `json:"tree"`
	Step      string              `json:"step"`
	Spend     engine.Spend        `json:"spend"`
	Question  *engine.Question    `json:"question,omitzero"`
	OpenTurns []engine.Turn       `json:"open_turns"`
	Continues string              `json:"continues,omitzero"`
	Gates     []evidence.Decision `json:"gates"`
	Artifacts []evidence.Artifact `json:"artifacts"`
}

func describeLoop(l *loops.Loop) loopJSON {
	described := loopJSON{Summary: l.Summary(), Start: l.Start, Tree: l.Tree, Step: l.Current().Name, Spend: l.Spend, Question: l.Question, Gates: l.Gates()}
	for _, seat := range l.Takeable() {
		described.OpenTurns = append(described.OpenTurns, seat.Turn)
	}
	if l.Continues != nil {
		described.Continues = l.Continues.Loop
	}
	for _, item := range l.Ledger.Items {
		described.Artifacts = append(described.Artifacts, item.Artifact)
	}
	return described
}

func showArtifact(out io.Writer, l *loops.Loop, name string) error {
	types := map[string]bool{}
	for _, item := range slices.Backward(l.Ledger.Items) {
		if types[item.Type] = true; item.Type != name && item.ID != name {
			continue
		}
		body, err := l.ReadBody(item.Body)
		if err != nil {
			return err
		}
		// A pipe gets the exact bytes.
		if term.IsTerminal(int(os.Stdout.Fd())) {
			body = terminal.Lines(body, "")
		}
		_, err = io.WriteString(out, body)
		return err
	}
	if len(types) == 0 {
		return fmt.Errorf("loop %s has no artifacts yet", l.Loop)
	}
	return fmt.Errorf("loop %s has no artifact %q; it has %s", l.Loop, name, strings.Join(slices.Sorted(maps.Keys(types)), ", "))
}

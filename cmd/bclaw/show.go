package main

import (
	"io"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/loops"
)

func init() { commands = append(commands, newShowCommand) }

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Show a loop, its gates and the reasons for their decisions",
		Example: "  bclaw show\n  bclaw show ID --artifact handoff | git apply --stat\n  bclaw show ID --html --output loop.html",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd, "print one JSON object")
	artifact := cmd.Flags().String("artifact", "", "print the body of the latest artifact of this `TYPE`, or of the one with this id")
	var html pageFlags
	html.register(cmd, "the route, the timeline, the gates and the change")
	cmd.MarkFlagsMutuallyExclusive("json", "artifact", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := html.check(cmd); err != nil {
			return err
		}
		p, l, err := readLoop(cmd.Context(), args)
		out := cmd.OutOrStdout()
		switch {
		case err != nil:
			return err
		case cmd.Flags().Changed("artifact"):
			return showArtifact(out, l, *artifact)
		case html.wanted:
			return showPage(cmd, p, l, html)
		case *asJSON:
			described, err := l.Describe()
			if err != nil {
				return err
			}
			return writeJSON(out, described)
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

func showArtifact(out io.Writer, l *loops.Loop, name string) error {
	body, err := l.Artifact(name)
	if err != nil {
		return err
	}
	// A pipe gets the exact bytes.
	if terminal.Is(out) {
		body = terminal.Lines(body, "")
	}
	_, err = io.WriteString(out, body)
	return err
}

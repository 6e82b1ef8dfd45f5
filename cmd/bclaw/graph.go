package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/graph"
	"bclaw/compiler"
	"bclaw/lang"
)

func init() { commands = append(commands, newGraphCommand) }

var graphFormats = map[string]func(graph.Graph) string{
	"text": graph.Graph.Text, "mermaid": graph.Graph.Mermaid, "dot": graph.Graph.Dot, "svg": graph.Graph.SVG,
}

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph [FILE]",
		Short: "Draw a loop or a protocol as text, Mermaid, dot or SVG",
		Long: `Graph draws a loop's steps, with their cycles, conditions and endings. FILE may also hold
just a protocol. Without FILE, --protocol names a built-in one.`,
		Example: "  bclaw graph plan.hcl\n  bclaw graph plan.hcl --format svg > plan.svg\n  bclaw graph --protocol ship --format mermaid",
		GroupID: groupPlans,
		Args:    cobra.MaximumNArgs(1),
	}
	var vars varsFlag
	vars.register(cmd)
	flags := cmd.Flags()
	format := flags.String("format", "text", "the `FORMAT`: text, mermaid, dot or svg")
	loop := flags.String("loop", "", "the loop, if the plan has several")
	protocol := flags.String("protocol", "", "draw the protocol with this `NAME`, and no loop")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := notEmpty(cmd, "loop", "protocol"); err != nil {
			return err
		}
		var outline *compiler.Outline
		switch {
		case graphFormats[*format] == nil:
			return usageError{fmt.Errorf("there is no format %q: --format takes %s", *format, lang.OneOf(slices.Sorted(maps.Keys(graphFormats))))}
		case *loop != "" && *protocol != "":
			return usageError{errors.New("give --loop or --protocol, not both")}
		case len(args) == 1:
			var faults lang.Diagnostics
			if outline, faults = compiler.OutlineOf(args[0], *protocol, compiler.Options{Loop: *loop, Vars: vars}); outline == nil {
				return refuse(cmd, faults)
			}
		case *protocol == "" || len(vars) > 0:
			return usageError{errors.New("name a plan's file, or give just --protocol for a built-in protocol")}
		default:
			if outline = compiler.BuiltinOutline(*protocol); outline == nil {
				return usageError{fmt.Errorf("no built-in protocol is named %q: --protocol takes %s", *protocol, lang.OneOf(compiler.BuiltinProtocols()))}
			}
		}
		_, err := io.WriteString(cmd.OutOrStdout(), graphFormats[*format](graph.New(outline.Protocol, outline.Roles)))
		return err
	}
	return cmd
}

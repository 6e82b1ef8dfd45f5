package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
)

func init() { commands = append(commands, newExplainCommand) }

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [CODE]",
		Short:   "Say what a fault means, with an example and its mend",
		Long:    "Explain describes a code that bclaw check reports, such as stale-evidence.\nWith no code it lists them all.",
		Example: "  bclaw explain\n  bclaw explain stale-evidence",
		GroupID: groupPlans,
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return codeNames(diagnostics.Explanations()), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			all := diagnostics.Explanations()
			if len(args) == 0 {
				return listCodes(cmd.OutOrStdout(), all)
			}
			names := codeNames(all)
			if i := slices.Index(names, args[0]); i >= 0 {
				return explainCode(cmd.OutOrStdout(), all[i])
			}
			return usageError{fmt.Errorf("no code is named %q: %s", args[0], suggestCode(args[0], names))}
		},
	}
}

func codeNames(all []diagnostics.Explanation) []string {
	names := make([]string, len(all))
	for i, e := range all {
		names[i] = string(e.Code)
	}
	return names
}

// suggestCode knows a misspelling, a part of a code, and a code pasted with what surrounds it.
func suggestCode(word string, names []string) string {
	if spelling := (lang.Diagnostics{}).Spelling(word, slices.Values(names)); spelling != "" {
		return fmt.Sprintf("did you mean %q?", spelling)
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.Contains(name, word) && !strings.Contains(word, name)
	})
	if len(alike) == 0 || len(alike) > 3 {
		return "bclaw explain lists them all"
	}
	return "did you mean " + lang.OneOf(alike) + "?"
}

func listCodes(w io.Writer, all []diagnostics.Explanation) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, e := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Code, e.Code.Severity(), e.Meaning)
	}
	return table.Flush()
}

func explainCode(w io.Writer, e diagnostics.Explanation) error {
	const width, indent = 80, "    "
	example := "This plan"
	if e.Excerpt {
		example = "This part of a form"
	}
	_, err := fmt.Fprintf(w, "%s[%s]\n\n%s\n\n%s has the fault:\n\n%s\nbclaw check says:\n\n%s\nMended:\n\n%s",
		e.Code.Severity(), e.Code, wordwrap.WrapString(e.Meaning+" "+e.Why, width), example,
		terminal.Lines(e.Faulty(), indent), terminal.Lines(e.Output, indent), terminal.Lines(e.Mended(), indent))
	return err
}

package main

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/lang"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

// Shell completion goes by the words in a command's usage line and by the names
// of its flags, so a new command has it unasked. One that sets its own keeps that.

// lister returns candidates, each with an optional description after a tab. It says nothing of errors.
type lister func(cmd *cobra.Command, args []string) []string

// addCompletions runs only when a shell asks, so that no other command pays for it.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = completeArgument
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(cmd, flag)) // it fails only if the flag has its own
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

// placeholders lists the arguments in a usage line, such as ID and FILE...
func placeholders(cmd *cobra.Command) []string {
	usage, _, _ := strings.Cut(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use), " --")
	return strings.Fields(usage)[1:]
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	words, word := placeholders(cmd), ""
	if last := len(words) - 1; len(args) <= last || last >= 0 && strings.HasSuffix(words[last], "...") {
		word = strings.TrimSuffix(words[min(len(args), last)], "...")
	}
	switch word {
	case "FILE":
		return []string{"hcl", "cue", "json"}, cobra.ShellCompDirectiveFilterFileExt
	case "ID":
		return listing(loopIDs)(cmd, args, typed)
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func flagCompletion(cmd *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "directory":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case placeholder == "FILE" || placeholder == "GLOB":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case placeholder == "ID":
		return listing(loopIDs)
	case flag.Name == "format" && cmd.Name() == "check":
		return listing(func(*cobra.Command, []string) []string { return slices.Sorted(maps.Keys(checkFormats)) })
	case flag.Name == "format" && cmd.Name() == "graph":
		return listing(func(*cobra.Command, []string) []string { return slices.Sorted(maps.Keys(graphFormats)) })
	case flag.Name == "var":
		return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			names, directive := listing(variableNames)(cmd, args, typed)
			return names, directive | cobra.ShellCompDirectiveNoSpace
		}
	}
	if list := flagListers[flag.Name]; list != nil {
		return listing(list)
	}
	return cobra.NoFileCompletions
}

var flagListers = map[string]lister{
	"protocol": func(*cobra.Command, []string) []string { return compiler.BuiltinProtocols() },
	"external-effect-policy": func(*cobra.Command, []string) []string {
		return slices.DeleteFunc(slices.Clone(lang.Phase.Spec().Attr("effects").Choices), func(c string) bool { return c == "external" })
	},
	"loop":  inPlan(lang.ToLoop),
	"brief": inPlan(lang.ToRolePhase),
	"turn": inLoop(func(l *loops.Loop) (turns []string) {
		for _, turn := range l.History() {
			turns = append(turns, candidate(strconv.Itoa(turn.Number), turn.Phase+" by "+turn.Slot))
		}
		return turns
	}),
	"turn-id": inLoop(func(l *loops.Loop) (turns []string) {
		for _, turn := range l.History() {
			if !turn.Over {
				turns = append(turns, candidate(string(turn.ID), turn.Phase+" by "+turn.Slot))
			}
		}
		return turns
	}),
	"slot": inLoop(func(l *loops.Loop) (ids []string) {
		for _, role := range slices.Sorted(maps.Keys(l.Plan.Roles)) {
			for _, slot := range l.Plan.Roles[role] {
				ids = append(ids, candidate(slot.ID, slot.Agent))
			}
		}
		return ids
	}),
	"artifact": inLoop(func(l *loops.Loop) (types []string) {
		for _, item := range l.Ledger.Items {
			types = append(types, candidate(item.Type, ""))
		}
		return slices.Compact(slices.Sorted(slices.Values(types)))
	}),
}

func listing(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (found []string, _ cobra.ShellCompDirective) {
		// A shell's request is not parsed as a command line is, so -C has not been followed yet.
		if os.Chdir(cmd.Flag("directory").Value.String()) == nil {
			found = slices.DeleteFunc(list(cmd, args), func(c string) bool { return c == "" || !strings.HasPrefix(c, typed) })
		}
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// candidate leaves out a name that a shell would read as more than a word: cobra's scripts do not quote in every shell.
func candidate(name, description string) string {
	if terminal.ShellWord(name) != name {
		return ""
	} else if description == "" {
		return name
	}
	const most = 72
	return cobra.CompletionWithDesc(name, terminal.Brief(description, most))
}

// loopIDs lists the newest first.
func loopIDs(cmd *cobra.Command, _ []string) (ids []string) {
	p, err := project.Open(cmd.Context(), ".")
	if err != nil {
		return nil
	}
	summaries, _ := p.Store.List()
	for _, loop := range summaries {
		ids = append(ids, candidate(loop.ID, string(loop.Status)+": "+loop.Goal))
	}
	return ids
}

func inLoop(list func(*loops.Loop) []string) lister {
	return func(cmd *cobra.Command, args []string) []string {
		if _, l, err := readLoop(cmd.Context(), args); err == nil {
			return list(l)
		}
		return nil
	}
}

// planNames finds names in the files on the command line, within the loop that --loop names or else in any.
func planNames(cmd *cobra.Command, paths []string, of lang.Referent) (names []compiler.Name) {
	if len(paths) == 0 {
		paths, _ = compiler.Discover(compiler.Search{})
	}
	for _, path := range paths {
		scope := compiler.ScopeOf(path)
		if of == lang.ToLoop || of == lang.ToVariable {
			names = append(names, scope.Names(lang.Cursor{Refers: of})...)
			continue
		}
		for _, loop := range scope.Names(lang.Cursor{Refers: lang.ToLoop}) {
			if chosen := cmd.Flag("loop"); chosen == nil || !chosen.Changed || chosen.Value.String() == loop.Text {
				names = append(names, scope.Names(lang.Cursor{Refers: of, Within: lang.Loop, WithinName: loop.Text})...)
			}
		}
	}
	return names
}

func inPlan(of lang.Referent) lister {
	return func(cmd *cobra.Command, args []string) (found []string) {
		for _, name := range planNames(cmd, args, of) {
			found = append(found, candidate(name.Text, name.Doc))
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
}

func variableNames(cmd *cobra.Command, args []string) []string {
	names := inPlan(lang.ToVariable)(cmd, args)
	for i, found := range names {
		if name, _, _ := strings.Cut(found, "\t"); name != "" {
			names[i] = name + "=" + found[len(name):]
		}
	}
	return names
}

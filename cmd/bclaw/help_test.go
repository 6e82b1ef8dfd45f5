package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// callsIn finds the arguments of each bclaw in a piece of shell.
func callsIn(t *testing.T, example string) (calls [][]string) {
	t.Helper()
	script, err := syntax.NewParser().Parse(strings.NewReader(example), "")
	if err != nil {
		t.Fatalf("%s: %v", example, err)
	}
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words, _ := expand.Fields(nil, call.Args...) // a word that needs a real shell hides the call
			for i, word := range slices.Backward(words) {
				if word == "bclaw" {
					calls = append(calls, words[i+1:])
					break
				}
			}
		}
	}
	return calls
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		shown := false
		for _, args := range callsIn(t, cmd.Example) {
			called, rest, err := newRootCommand().Find(args)
			if err == nil {
				err = called.ParseFlags(rest)
			}
			if err == nil {
				err = called.ValidateArgs(called.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: the example bclaw %q: %v", cmd.CommandPath(), args, err)
			}
			shown = shown || strings.HasPrefix(called.CommandPath()+" ", cmd.CommandPath()+" ")
		}
		if !shown && !cmd.Hidden {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand())
}

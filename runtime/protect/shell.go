package protect

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh"}

func (d *dependencies) addShell(args []string, dir string) {
	inline := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case isOperand(arg) && !strings.HasPrefix(arg, "+"):
			if inline {
				d.addCommandLine(arg, dir)
			} else {
				d.addProgram(arg, dir)
			}
			return
		case arg[0] == '-' && strings.Contains(arg, "n"):
			return // only the syntax is checked
		default:
			inline = inline || strings.Contains(arg, "c")
			if strings.ContainsAny(arg, "oO") {
				i++ // the option's name
			}
		}
	}
}

// addCommandLine looks at each simple command. It expands nothing: protect covers what it misses.
func (d *dependencies) addCommandLine(line, dir string) {
	// A shell runs the commands that come before a syntax error.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) {
		if err != nil {
			return
		}
		dir = d.addStatement(statement, dir)
	}
}

// addStatement returns the folder that the shell is in afterwards.
func (d *dependencies) addStatement(statement *syntax.Stmt, dir string) string {
	subshell := func(statements []*syntax.Stmt) bool {
		inner := dir
		for _, s := range statements {
			inner = d.addStatement(s, inner)
		}
		return false
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			return subshell(node.Stmts)
		case *syntax.CmdSubst:
			return subshell(node.Stmts)
		case *syntax.CallExpr:
			dir = d.addCall(node, dir)
		}
		return true
	})
	return dir
}

func (d *dependencies) addCall(call *syntax.CallExpr, dir string) string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = unquoted(word.Parts)
	}
	switch {
	case len(words) == 2 && words[0] == "cd":
		return path.Join(dir, words[1])
	case len(words) > 1 && (words[0] == "." || words[0] == "source"):
		d.addProgram(words[1], dir)
	default:
		d.addCommand(words, dir)
	}
	return dir
}

// unquoted returns a word's text, with "." for the current folder and "$" for any other expansion.
func unquoted(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(part.Parts))
		default:
			var source strings.Builder
			if _ = syntax.NewPrinter().Print(&source, part); slices.Contains([]string{"$PWD", "${PWD}", "$(pwd)"}, source.String()) {
				text.WriteByte('.')
			} else {
				text.WriteByte('$')
			}
		}
	}
	return text.String()
}

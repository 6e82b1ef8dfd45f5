// Package harness knows how each kind of agent is started, and how its output
// is read. It judges nothing: whether an answer counts is the driver's to say.
package harness

import (
	"cmp"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
)

// CLI is an agent's command-line program that bclaw can drive.
type CLI struct {
	Harness plan.Harness
	// Program is looked for on PATH, unless the agent has an argv.
	Program string
	// Package is its name on npm, and Tested the version that the tests run.
	Package, Tested string

	// help are the arguments that list the flags, and needs those that a turn cannot do without.
	help, needs []string
	adapt       func() adapter
}

// CLIs lists them, in the order of preference for a new plan.
func CLIs() []CLI {
	return []CLI{{
		plan.HarnessClaude, "claude", "@anthropic-ai/claude-code", "2.1.358",
		[]string{"--help"}, []string{"--output-format", "--input-format", "--json-schema", "--tools"},
		func() adapter { return new(claude) },
	}, {
		plan.HarnessCodex, "codex", "@openai/codex", "0.177.4",
		[]string{"exec", "--help"}, []string{"--json", "--output-schema", "--ephemeral"},
		func() adapter { return new(codex) },
	}, {
		plan.HarnessGemini, "gemini", "@google/gemini-cli", "0.72.0",
		[]string{"--help"}, []string{"--output-format", "--policy", "--skip-trust"},
		func() adapter { return new(gemini) },
	}, {
		plan.HarnessOpenCode, "opencode", "opencode-ai", "1.19.5",
		[]string{"run", "--help"}, []string{"--format", "--dir", "--auto"},
		func() adapter { return new(opencode) },
	}}
}

// For returns the CLI behind a harness, if it has one.
func For(harness plan.Harness) (CLI, bool) {
	for _, cli := range CLIs() {
		if cli.Harness == harness {
			return cli, true
		}
	}
	return CLI{}, false
}

// An adapter serves one launch. Its readers are never called concurrently.
type adapter interface {
	// invoke leaves the program, the model and the agent's own arguments out of Argv.
	invoke(Turn) Invocation
	// stdout and stderr take one line each.
	stdout(s *Stream, line []byte)
	stderr(s *Stream, line string)
	// exited takes the exit status, which is -1 if the CLI was ended.
	exited(s *Stream, status int)
}

// Turn is what a CLI is asked to do.
type Turn struct {
	Agent  plan.Agent
	Brief  string
	Writes bool
	// Schema returns the JSON Schema of the result, or nil if none is needed.
	Schema     func(strict bool) []byte
	MaxCostUSD float64
	// Root is the worktree, and Dir the folder in it where the CLI starts.
	Root, Dir string
	// Temp is the turn's own folder. It holds the files that the brief names.
	Temp string
	Env  []string
	// Confined says that the CLI runs under Landlock, inside which no sandbox of its own can start.
	Confined bool
	// Bounds, if set, are for the CLI's own sandbox to hold.
	Bounds *process.Bounds
}

// Invocation is how a CLI is started for a turn.
type Invocation struct {
	Argv []string
	// Env is added to the turn's.
	Env   []string
	Stdin string
	// Files are to be written first, by path.
	Files map[string]string
	// State lists the folders where the CLI keeps its login and its caches.
	State []string
	// Logins lists the files, JSON or NAME=value, where it may keep a credential.
	Logins []string
}

// Invoke says how to start the CLI.
func (c CLI) Invoke(t Turn) Invocation {
	in := c.adapt().invoke(t)
	if t.Agent.Model != "" {
		in.Argv = append(in.Argv, "--model="+t.Agent.Model)
	}
	in.Argv = slices.Concat(c.argv(t.Agent), in.Argv, t.Agent.Args)
	return in
}

// argv is how the program is started, before any flag.
func (c CLI) argv(agent plan.Agent) []string {
	if len(agent.Argv) > 0 {
		return agent.Argv
	}
	return []string{c.Program}
}

// folder returns what a variable names, or else a path below the home folder.
func (t Turn) folder(variable, belowHome string) string {
	return cmp.Or(process.Getenv(t.Env, variable), filepath.Join(process.Getenv(t.Env, "HOME"), belowHome))
}

func below(folder string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// Package harness knows how each kind of agent is started, and how its output
// is read. It judges nothing: whether an answer counts is the driver's to say.
package harness

import "bclaw/compiler/plan"

// CLI is an agent's command-line program that bclaw can drive.
type CLI struct {
	Harness plan.Harness
	// Program is looked for on PATH, unless the agent has an argv.
	Program string
	// Package is its name on npm, and Tested the version that the tests run.
	Package, Tested string

	// help are the arguments that list the flags, and needs those that a turn cannot do without.
	help, needs []string
}

// CLIs lists them, in the order of preference for a new plan.
func CLIs() []CLI {
	return []CLI{
		{plan.HarnessClaude, "claude", "@anthropic-ai/claude-code", "2.1.358", []string{"--help"}, []string{"--output-format", "--json-schema"}},
		{plan.HarnessCodex, "codex", "@openai/codex", "0.177.4", []string{"exec", "--help"}, []string{"--json", "--output-schema"}},
		{plan.HarnessGemini, "gemini", "@google/gemini-cli", "0.72.0", []string{"--help"}, []string{"--output-format", "--policy"}},
		{plan.HarnessOpenCode, "opencode", "opencode-ai", "1.19.5", []string{"run", "--help"}, []string{"--format", "--dir"}},
	}
}

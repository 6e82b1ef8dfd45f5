// Package worker is the boundary between the driver and whatever runs its
// children: what a worker is told, what it may answer, and the one interface
// through which every launch goes.
package worker

import (
	"context"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/brief"
	"bclaw/runtime/engine"
	"bclaw/runtime/report"
	"bclaw/runtime/tree"
)

// Launcher runs turns and commands at sites: worktrees that it knows by name.
// It is given values and returns values, and never touches the store, so it
// can as well be on another machine. Calls for different sites run concurrently.
type Launcher interface {
	// Prepare makes a site hold exactly a snapshot, set up for a program. A failed set-up is a *SetupError.
	Prepare(ctx context.Context, site string, at tree.Snapshot, owner plan.Program) error
	// Launch runs a worker at a prepared site. When it returns, no process of the worker is left.
	Launch(ctx context.Context, order Order) (Return, error)
	// Check runs one command. It prepares the site itself.
	Check(ctx context.Context, check Check) (Checked, error)
	// Salvage returns what an earlier driver's worker left at a site, or a zero snapshot.
	Salvage(ctx context.Context, site string) (tree.Snapshot, error)
	// Recall returns the end of what a generation's worker printed, or "".
	Recall(fence attempt.Fence) string
	// Release removes a site.
	Release(site string)
}

// CommandSite starts the name of a site where only commands run, so that nothing there is an agent's work.
const CommandSite = "check-"

// SetupError says that a worktree's set-up commands failed.
type SetupError struct{ Detail string }

func (e *SetupError) Error() string { return e.Detail }

// Place says where in its protocol a child runs.
type Place struct {
	Loop      string  `json:"loop_id"`
	Phase     string  `json:"phase"`
	Iteration int     `json:"iteration"`
	Item      *string `json:"item,omitzero"`
}

// Contract is the file that BCLAW_CONTRACT names.
type Contract struct {
	Fence attempt.Fence `json:"fence"`
	Place
	Slot string `json:"slot"`
	// Program is the name and version of the agent CLI, if the agent is one.
	Program   string  `json:"program,omitzero"`
	Writes    bool    `json:"writes"`
	Produces  string  `json:"produces,omitzero"`
	Addresses string  `json:"addresses,omitzero"`
	Inputs    []Input `json:"inputs"`
}

// Input is an artifact that a worker may read and cite.
type Input struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Phase string `json:"phase"`
	Body  string `json:"body"`
	// BodyFile takes the place of Body once newer bodies have filled the contract.
	BodyFile string `json:"body_file,omitzero"`
}

// Order asks for one generation to be run.
type Order struct {
	Contract Contract
	Site     string
	Agent    plan.Agent
	Brief    brief.Brief
	Timeout  time.Duration
	// MaxCostUSD is this launch's share of what is left of the budget, or 0 if there is none.
	MaxCostUSD float64
	// Message is for the commit of what the worker changes.
	Message string
}

// Return is what came of an Order. Nothing in it has been judged.
type Return struct {
	Fence attempt.Fence
	// Failure is set unless the worker ended normally.
	Failure *attempt.Failure
	// File is the result file, and Final the worker's last message.
	File, Final []byte
	// Usage is set by a harness that measures it. What the result itself claims is then ignored.
	Usage *attempt.Usage
	// Denied names the tool calls that the agent's own program refused, and Recap says in short what it did.
	Denied []string
	Recap  string
	// Tree is what a writing turn left, and Changes how any turn left its files.
	Tree    tree.Snapshot
	Changes []tree.Change
}

// Answer reads what came back, and checks it against the contract.
func (r *Return) Answer(c *Contract) Answer {
	answer := c.Read(r.File, r.Final)
	if r.Usage != nil {
		answer.Usage = *r.Usage
	}
	return answer
}

// Check asks for one command to be run on a tree.
type Check struct {
	Place   Place
	Site    string
	Name    string
	Command plan.Command
	// Owner may write whatever any of the loop's commands may: they share the site.
	Owner plan.Program
	Tree  tree.Snapshot
	// Writes keeps the command's changes, under Message, and skips every guard.
	Writes  bool
	Message string
	// Baseline is the tree to guard against, and Tests what ran on it, if that is known yet.
	Baseline tree.Snapshot
	Tests    *report.Report
	// Sources are always protected.
	Sources []string
	Base    tree.Commit
	// Log names the run's log file.
	Log string
}

// Checked is what came of a Check.
type Checked struct {
	Run engine.CommandRun
	// Output is the part of what the command printed that is worth reading.
	Output string
	// Tests is set if the baseline was run for the first time.
	Tests *report.Report
	// Tree is what a command that writes left.
	Tree tree.Snapshot
}

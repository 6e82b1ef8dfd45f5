// Package shipped is the adapter that comes with bclaw: it does a task by running a loop.
// It runs in a process of its own, and knows of the evaluator only what the wire tells any adapter.
package shipped

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
	"bclaw/runtime/workspace"
)

// TurnSemantics names what the adapter counts: launches of an agent, failed ones included.
const TurnSemantics = "bclaw-turn"

// Job is one task for a loop.
type Job struct {
	// Plan is changed to start from the files of Source, in the folder Dir unless it names its own.
	Plan        *plan.Plan
	Sources     []string
	Source, Dir string
	// Narrate returns what is to be told the loop's events.
	Narrate func(*loops.Loop) func(engine.Event)
}

// Failure is the result of an adapter that could not do its work.
func Failure(code string) wire.Result {
	return wire.Result{
		Version: wire.Version, Status: wire.AdapterError, ErrorCode: code, Adapter: &wire.Component{ID: "bclaw"},
		CapabilityDigest: wire.CapabilitiesIn(os.Getenv).Digest().Hex(),
	}
}

// Do runs the loop, and leaves its last tree in the source for the verifier. The result holds even if there is an error.
func (j Job) Do(ctx context.Context) (_ wire.Result, err error) {
	result := Failure("loop_failed")
	gitDir := filepath.Join(j.Source, ".git")
	if _, missing := os.Lstat(gitDir); missing != nil {
		if err := workspace.Init(ctx, j.Source, "Start"); err != nil {
			return result, err
		}
		defer func() { err = errors.Join(err, workspace.RemoveAll(gitDir)) }()
	}
	p, err := project.Open(ctx, j.Source)
	if err != nil {
		return result, err
	}
	// The files hold what prepare and a candidate added, and the repository has no other commit to compare with.
	j.Plan.Workspace.From, j.Plan.Workspace.DiffBase = plan.FromWorkingTree, ""
	j.Plan.Workspace.Dir = cmp.Or(j.Plan.Workspace.Dir, j.Dir)
	j.Plan.Freeze()
	l, _, err := p.Start(ctx, j.Plan, j.Sources, "")
	if err != nil {
		return result, err
	}
	err = errors.Join(p.Drive(ctx, l, j.Narrate(l)), l.Close())
	account(&result, l.Spend)
	if err != nil {
		return result, err
	}
	// A loop that gave up has had its try. One that could not go on has not, and its task stays unknown.
	if l.Status != engine.Completed && l.Status != engine.Blocked && l.Reason != engine.GateShut {
		result.ErrorCode = cmp.Or(string(l.Reason), result.ErrorCode)
		return result, errors.New(l.Detail)
	}
	if err := p.Repo.Overwrite(ctx, l.Origin().Tree, l.Tree.Tree); err != nil {
		return result, err
	}
	result.Status, result.ErrorCode = wire.Completed, ""
	return result, nil
}

// account gives a total only if every launch reported its share.
func account(result *wire.Result, spend engine.Spend) {
	whole := func(m engine.Meter) bool { return spend.Turns > 0 && m.Silent+m.Lost == 0 }
	result.Turns = &wire.Turns{Value: int64(spend.Turns), Semantics: TurnSemantics}
	if whole(spend.Tokens) {
		result.Usage.Total = new(int64(spend.Tokens.Reported))
	}
	if whole(spend.Cost) {
		result.Cost = &wire.Cost{Amount: spend.Cost.Reported, Currency: "USD"}
	}
}

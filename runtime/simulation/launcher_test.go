package simulation

import (
	"context"
	"strconv"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/report"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// launcher runs the agents and commands of one loop, with no process.
type launcher struct {
	*process
	loop *loops.Loop
}

// site is a worktree: what it was given, and what is in it now.
type site struct {
	at, left tree.Snapshot
	last     *spawn
}

// spawn is the truth about one launch.
type spawn struct {
	worker.Contract
	by    *process
	phase *plan.Phase
	given tree.Snapshot
	// verdict is the one that the agent gave, if any.
	verdict evidence.Outcome
	// void says why the result must not settle, or is empty. misfenced is set if the cause is its fence.
	void      string
	misfenced bool
}

func (l launcher) Prepare(ctx context.Context, name string, at tree.Snapshot, owner plan.Program) error {
	// This is the first thing that a new goroutine of the driver's does.
	l.park(owner.Argv[0])
	if err := l.step(op{verb: "prepare"}); err != nil {
		return err
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if l.seed%4 == 3 && l.turns.IntN(10) == 0 {
		return &worker.SetupError{Detail: "the registry is down"}
	}
	if l.sites[name] == nil {
		l.sites[name] = &site{}
	}
	l.sites[name].at, l.sites[name].left = at, at
	return nil
}

func (l launcher) Launch(ctx context.Context, order worker.Order) (worker.Return, error) {
	if err := l.step(op{verb: "spawn"}); err != nil {
		return worker.Return{}, err
	}
	at := l.sites[order.Site]
	s := &spawn{Contract: order.Contract, by: l.process, phase: l.loop.StepNamed(order.Contract.Phase).Phase, given: at.at}
	l.spawning(s, at)
	back := l.act(s)
	void := s.void
	at.last, s.void = s, "it never ended"
	if s.Writes {
		at.left = back.Tree
	}
	// A turn takes a while, in which others get on.
	for range 3 {
		l.park("")
	}
	if err := l.step(op{verb: "reap"}); err != nil {
		return worker.Return{}, err
	}
	// A worker may be done before it can be stopped.
	if ctx.Err() != nil && l.luck.IntN(3) > 0 {
		return worker.Return{Fence: s.Fence, Tree: back.Tree, Failure: &attempt.Failure{Cause: attempt.CauseInterrupted}}, nil
	}
	s.void, l.hurt = void, l.hurt || back.Fence != s.Fence
	return back, nil
}

func (l launcher) Check(ctx context.Context, c worker.Check) (worker.Checked, error) {
	if err := l.step(op{verb: "check"}); err != nil {
		return worker.Checked{}, err
	} else if ctx.Err() != nil {
		return worker.Checked{}, ctx.Err()
	}
	checked := worker.Checked{Run: engine.CommandRun{Command: c.Name, Outcome: evidence.Green}}
	if c.Writes {
		// No two runs leave the same tree, so a run that is lost and repeated shows.
		checked.Tree = l.repo.edit(c.Tree, nil, "stamp", strconv.Itoa(len(l.trace)))
		return checked, nil
	}
	if files := string(c.Tree.Tree); strings.Contains(files, "=bad") || strings.Contains(files, "test=") && !strings.Contains(files, "=good") {
		checked.Run.Outcome = evidence.Red
	}
	if c.Tests == nil {
		checked.Tests = &report.Report{}
	}
	l.facts[fact{l.loop.Loop, c.Name, c.Tree.Tree, checked.Run.Outcome}] = true
	return checked, nil
}

func (launcher) Recall(attempt.Fence) string { return "" }

func (l launcher) Salvage(_ context.Context, name string) (tree.Snapshot, error) {
	if err := l.step(op{verb: "salvage"}); err != nil || l.sites[name] == nil {
		return tree.Snapshot{}, err
	}
	return l.sites[name].left, nil
}

// Release keeps the record of the site's last launch, for the check that it is never used again.
func (l launcher) Release(name string) {
	if s := l.sites[name]; s != nil && !l.dead {
		s.at, s.left = tree.Snapshot{}, tree.Snapshot{}
	}
}

package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/paths"
	"bclaw/runtime/process"
)

// Start opens a new loop, having first found out whether it can run. Sources
// are the absolute paths of the plan's files; after names a closed loop to go on from, or is empty. leftOut says that the checkout has
// uncommitted changes which the loop will not see.
func (p *Project) Start(ctx context.Context, frozen *plan.Plan, sources []string, after string) (l *loops.Loop, leftOut bool, err error) {
	if err := process.Supported(); err != nil {
		return nil, false, err
	}
	from, diffBase := frozen.Workspace.From, frozen.Workspace.DiffBase
	var before *loops.Loop
	if after != "" {
		if before, err = p.predecessor(ctx, after); err != nil {
			return nil, false, err
		}
		from, diffBase = string(before.Tree.Commit), cmp.Or(diffBase, string(before.DiffBase))
	}
	var own []string
	for _, source := range sources {
		if rel, inside := paths.Below(p.Repo.Top, source); inside {
			own = append(own, rel)
		}
	}
	start, err := p.Repo.Start(ctx, from, diffBase, own...)
	if err != nil {
		return nil, false, err
	}
	if err := local.Preflight(ctx, frozen, p.Repo, start.Tree); err != nil {
		return nil, false, err
	}
	if err := p.probe(ctx, frozen); err != nil {
		return nil, false, err
	}
	if blocker, err := p.Repo.Branch(ctx, path.Clean(loops.BranchPrefix)); err != nil {
		return nil, false, err
	} else if blocker != "" {
		return nil, false, errors.New("git cannot make branches below bclaw/ while a branch is named bclaw: rename it (git branch -m bclaw NAME)")
	}
	if err := p.Claim(); err != nil {
		return nil, false, err
	}
	now := Now()
	id := loops.NewID(now)
	opening := engine.Opening{Loop: id, PlanDigest: frozen.Digest, Branch: loops.BranchPrefix + id, Start: start.Snapshot, DiffBase: start.DiffBase, Sources: own}
	if before != nil {
		opening.Sources = append(opening.Sources, before.Sources...)
	}
	opening.Sources = slices.Compact(slices.Sorted(slices.Values(opening.Sources)))
	l, err = p.Store.Create(frozen, opening, before, now)
	return l, start.LeftOut && before == nil, err
}

// probe finds a plan's agent CLIs, which can take seconds, unless that has been done.
func (p *Project) probe(ctx context.Context, frozen *plan.Plan) (err error) {
	if p.probed != frozen.Digest {
		if p.programs, err = local.Programs(ctx, frozen, p.Repo); err == nil {
			p.probed = frozen.Digest
		}
	}
	return err
}

// predecessor reads a loop that is to be continued.
func (p *Project) predecessor(ctx context.Context, name string) (*loops.Loop, error) {
	id, err := p.Store.Resolve(name)
	if err != nil {
		return nil, err
	}
	l, err := p.Store.Read(id)
	if err != nil {
		return nil, err
	} else if !l.Status.Closed() {
		return nil, fmt.Errorf("loop %s is not closed, so it cannot be continued: finish it with 'bclaw resume %[1]s', or end it with 'bclaw cancel %[1]s'", id)
	}
	tip, err := p.Repo.Branch(ctx, l.Branch)
	if err == nil && !l.Owns(tip) {
		err = fmt.Errorf("the branch %s has commits that its loop did not make, and --continue would leave them out. To start from them, drop --continue and set workspace { from = %[1]q }; to leave them out, rename the branch (git branch -m %[1]s NAME)", l.Branch)
	}
	return l, err
}

package main

import (
	"context"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

// findLoop opens the project in the current folder, and finds the loop that
// args name, or else the latest, which with unfinished is one that is not closed.
func findLoop(ctx context.Context, args []string, unfinished bool) (p *project.Project, id string, err error) {
	return findLoopIn(ctx, ".", args, unfinished)
}

func findLoopIn(ctx context.Context, dir string, args []string, unfinished bool) (p *project.Project, id string, err error) {
	if p, err = project.Open(ctx, dir); err != nil {
		return nil, "", err
	}
	if len(args) == 0 {
		id, err = p.Store.Latest(unfinished)
	} else {
		id, err = p.Store.Resolve(args[0])
	}
	return p, id, err
}

func readLoop(ctx context.Context, args []string) (*project.Project, *loops.Loop, error) {
	p, id, err := findLoop(ctx, args, false)
	if err != nil {
		return nil, nil, err
	}
	l, err := p.Store.Read(id)
	return p, l, err
}

// claimLoop reads a loop with the right to publish cells in it, which takes no lock.
func claimLoop(ctx context.Context, args []string) (*loops.Loop, error) {
	p, id, err := findLoop(ctx, args, true)
	if err != nil {
		return nil, err
	}
	if err := p.Claim(); err != nil {
		return nil, err
	}
	return p.Store.Read(id)
}

// delivery describes what the loop changed. It is only for show, so it says nothing where git cannot tell.
func delivery(ctx context.Context, p *project.Project, l *loops.Loop) (d terminal.Delivery) {
	if l.Tree.Tree != l.Start.Tree {
		d.DiffStat, _ = p.Repo.DiffStat(ctx, l.Start.Commit, l.Tree.Commit)
	}
	if l.Status.Closed() && !l.Fresh() {
		tip, err := p.Repo.Branch(ctx, l.Branch)
		d.Moved = err == nil && tip != l.Tree.Commit
	}
	return d
}

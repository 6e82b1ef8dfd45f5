package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/harness"
	"bclaw/runtime/process"
	"bclaw/runtime/worker"
)

// runCLI runs a worker that is an agent's CLI.
func (l *Launcher) runCLI(ctx context.Context, c *child, order worker.Order, back *worker.Return) error {
	cli, _ := harness.For(order.Agent.Harness)
	if err := l.invoke(ctx, c, cli, order); err != nil {
		return err
	}
	running, end := context.WithCancel(ctx)
	defer end()
	transcript := l.newLog(c, logName(order.Contract.Fence, attempt.TranscriptLog))
	stream := cli.NewStream(transcript, c.mask, end)
	c.Stdout, c.Stderr = stream.Writers()
	exit, failure, complaint, err := l.runWorker(running, c, order)
	endedByUs := exit.Cancelled || exit.TimedOut
	if endedByUs {
		exit.Code = -1
	}
	said := stream.Close(exit.Code)
	back.Final, back.Usage, back.Denied, back.Recap = []byte(said.Final), &said.Usage, said.Denied, said.Recap
	switch {
	case said.Finished && endedByUs:
		// It had no more to do, whatever cut its lingering short.
	case exit.Cancelled && ctx.Err() != nil:
		back.Failure = failure
	// A CLI that is out of time may call its own ending an error.
	case said.Failure != nil && (!exit.TimedOut || said.Failure.Cause != attempt.CauseExit):
		back.Failure = said.Failure
	case failure != nil && !exit.Cancelled:
		back.Failure = failure
	case !said.Finished:
		back.Failure = &attempt.Failure{Cause: attempt.CauseExit, Detail: strings.TrimSpace(cli.Program + " ended before it had finished its turn\n" + complaint)}
	}
	return errors.Join(err, transcript.Close())
}

// invoke makes a child into the CLI's launch, under one sandbox: ours, or its own.
func (l *Launcher) invoke(ctx context.Context, c *child, cli harness.CLI, order worker.Order) error {
	// A CLI's tools read only in folders that it is told of, so one folder serves for all.
	brief, err := c.instruct(order, c.tmp)
	if err != nil {
		return err
	}
	root := l.site(order.Site).worktree.Root
	turn := harness.Turn{
		Agent: order.Agent, Brief: brief, Writes: order.Contract.Writes, Schema: order.Contract.Schema, MaxCostUSD: order.MaxCostUSD,
		Root: root, Dir: c.Dir, Temp: c.tmp, Env: c.Env,
	}
	if c.Confine != nil && !turn.Writes {
		// The CLI's own rules would not stop its hooks, or OpenCode from rewriting a project's settings and so voiding the verdict.
		c.Confine.Writable = slices.DeleteFunc(c.Confine.Writable, func(path string) bool { return path == root })
	}
	if c.Confine != nil && l.ownSandbox(ctx, c, order.Agent) {
		turn.Bounds, c.Confine = new(c.Bounds()), nil
	}
	turn.Confined = c.Confine != nil && process.CanConfine()
	in := cli.Invoke(turn)
	c.mask = c.mask.WithFiles(in.Logins)
	for _, folder := range in.State {
		// The CLI could not make it, and can best say what follows if we cannot either.
		if turn.Confined && filepath.IsAbs(folder) && os.MkdirAll(folder, 0o700) == nil {
			c.Confine.Writable = append(c.Confine.Writable, folder)
		}
	}
	c.Argv, c.Env, c.Stdin = in.Argv, append(c.Env, in.Env...), filepath.Join(c.dir, "stdin")
	return errors.Join(writeFiles(in.Files), writeFiles(map[string]string{c.Stdin: in.Stdin}))
}

func (l *Launcher) ownSandbox(ctx context.Context, c *child, agent plan.Agent) bool {
	key := string(plan.Canonical(agent))
	works, known := l.sandboxes.Load(key)
	if !known {
		if works = harness.OwnSandbox(ctx, agent, c.Dir, c.Env); ctx.Err() == nil {
			l.sandboxes.Store(key, works)
		}
	}
	return works == true
}

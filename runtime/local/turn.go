package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/runtime/attempt"
	"bclaw/runtime/harness"
	"bclaw/runtime/process"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// Launch implements worker.Launcher.
func (l *Launcher) Launch(ctx context.Context, order worker.Order) (worker.Return, error) {
	back, err := l.launch(ctx, order)
	if err != nil {
		return back, err
	}
	// Even an interrupted turn's work is kept.
	err = l.collect(context.WithoutCancel(ctx), l.site(order.Site), order, &back)
	return back, err
}

// LaunchIn runs a worker in a folder that the caller has filled, and leaves it to the caller to read what changed.
func (l *Launcher) LaunchIn(ctx context.Context, folder string, order worker.Order) (worker.Return, error) {
	l.site(order.Site).worktree = &workspace.Worktree{Root: folder}
	return l.launch(ctx, order)
}

func (l *Launcher) launch(ctx context.Context, order worker.Order) (worker.Return, error) {
	s, back := l.site(order.Site), worker.Return{Fence: order.Contract.Fence}
	c, err := l.newChild(s, order.Agent.Program, l.env)
	if err != nil {
		return back, err
	}
	defer c.clean()
	run := l.runCommand
	if _, isCLI := harness.For(order.Agent.Harness); isCLI {
		run = l.runCLI
	}
	if err := run(ctx, c, order, &back); err != nil {
		return back, err
	}
	file, err := c.readResult()
	if err != nil {
		back.Failure = cmp.Or(back.Failure, &attempt.Failure{Cause: attempt.CauseInvalid, Detail: "the file BCLAW_RESULT cannot be read: " + err.Error()})
	}
	back.File = c.mask.Overwrite(file)
	return back, nil
}

// collect adds what a turn left in its worktree to what came back.
func (l *Launcher) collect(ctx context.Context, s *site, order worker.Order, back *worker.Return) (err error) {
	if order.Contract.Writes {
		back.Tree, back.Changes, err = s.worktree.Seal(ctx, order.Message)
	} else {
		back.Changes, err = s.worktree.Changes(ctx)
	}
	if len(back.Changes) == 0 && err == nil {
		return nil
	}
	mask := l.masker(order.Agent.Env).ValuesOnly().Mask
	for i, change := range back.Changes {
		back.Changes[i].Path = mask(change.Path)
	}
	if unsealable, ok := errors.AsType[*workspace.UnsealableError](err); ok {
		back.Failure = cmp.Or(back.Failure, &attempt.Failure{Cause: attempt.CauseInvalid, Detail: "the tree cannot be committed: " + mask(unsealable.Error())})
		return nil
	}
	return err
}

// runCommand runs a worker that is any program.
func (l *Launcher) runCommand(ctx context.Context, c *child, order worker.Order, back *worker.Return) (err error) {
	if _, err := c.instruct(order, c.dir); err != nil {
		return err
	}
	final := process.NewTail(worker.MaxResult)
	c.Argv, c.Stdout, c.Stderr = slices.Concat(order.Agent.Argv, order.Agent.Args), final, io.Discard
	_, back.Failure, _, err = l.runWorker(ctx, c, order)
	back.Final = c.mask.Overwrite(final.Bytes())
	back.Recap = lastLines(back.Final)
	return err
}

func logName(fence attempt.Fence, ending string) string { return fence.Turn.At(fence.Epoch) + ending }

// Recall implements worker.Launcher. The logs are masked already.
func (l *Launcher) Recall(fence attempt.Fence) string {
	text, err := os.ReadFile(filepath.Join(l.Logs, logName(fence, attempt.TranscriptLog)))
	if err != nil {
		text, _ = os.ReadFile(filepath.Join(l.Logs, logName(fence, attempt.StdoutLog)))
	}
	return lastLines(text)
}

// lastLines returns as much of the end of a worker's output as its successor is told.
func lastLines(output []byte) string {
	const limit = 2 << 10
	text := strings.TrimSpace(strings.ToValidUTF8(string(output[max(0, len(output)-limit):]), ""))
	if len(output) > limit {
		return "[…] " + text
	}
	return text
}

// runWorker runs a child and logs its streams. It returns the failure that its way of ending shows, and a part of its stderr.
func (l *Launcher) runWorker(ctx context.Context, c *child, order worker.Order) (_ process.Exit, _ *attempt.Failure, complaint string, _ error) {
	stdout, stderr := l.newLog(c, logName(order.Contract.Fence, attempt.StdoutLog)), l.newLog(c, logName(order.Contract.Fence, attempt.StderrLog))
	c.Timeout, c.Stdout, c.Stderr = order.Timeout, io.MultiWriter(stdout, c.Stdout), io.MultiWriter(stderr, c.Stderr)
	exit, how, err := l.run(ctx, c)
	complaint = stderr.Excerpt(1500)
	var failure *attempt.Failure
	switch {
	case exit.Cancelled:
		failure = &attempt.Failure{Cause: attempt.CauseInterrupted, Detail: "it was interrupted"}
	case exit.TimedOut:
		failure = &attempt.Failure{Cause: attempt.CauseTimeout, Detail: "the agent " + how}
	case how != "":
		failure = &attempt.Failure{Cause: attempt.CauseExit, Detail: strings.TrimSpace("the agent failed: " + how + "\n" + complaint)}
	}
	return exit, failure, complaint, errors.Join(err, stdout.Close(), stderr.Close())
}

func writeFiles(files map[string]string) error {
	for path, content := range files {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// instruct writes the brief and the contract, tells the child where they are, and returns the brief.
// The files that the brief names go into annex.
func (c *child) instruct(order worker.Order, annex string) (string, error) {
	contract, err := json.Marshal(order.Contract, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	text, files := order.Brief.Render(annex)
	briefPath, briefErr := c.tell("brief.md", []byte(text))
	contractPath, contractErr := c.tell("contract.json", contract)
	c.Stdin, c.result = briefPath, order.Contract.Fence.Run+".json"
	c.setPlace(order.Contract.Place)
	c.Env = append(c.Env,
		"BCLAW_SLOT="+order.Contract.Slot,
		"BCLAW_TURN_ID="+string(order.Contract.Fence.Turn),
		"BCLAW_ATTEMPT_EPOCH="+strconv.Itoa(order.Contract.Fence.Epoch),
		"BCLAW_BRIEF="+briefPath,
		"BCLAW_CONTRACT="+contractPath,
		"BCLAW_RESULT="+filepath.Join(c.dir, c.result),
	)
	return text, errors.Join(briefErr, contractErr, writeFiles(files))
}

func (c *child) readResult() ([]byte, error) {
	file, err := openLeft(c.dir, c.result)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, worker.MaxResult+1))
	if len(data) > worker.MaxResult {
		return nil, fmt.Errorf("it is larger than %d MB", worker.MaxResult>>20)
	}
	return data, err
}

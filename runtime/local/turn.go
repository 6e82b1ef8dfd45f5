package local

import (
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
	"bclaw/runtime/process"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

const (
	resultFile = "result.json"
	// maxResult bounds the result file and the part of the final message that is searched for a result.
	maxResult = 8 << 20
)

// Launch implements worker.Launcher.
func (l *Launcher) Launch(ctx context.Context, order worker.Order) (worker.Return, error) {
	s, fence := l.site(order.Site), order.Contract.Fence
	back := worker.Return{Fence: fence}
	c, err := l.newChild(s, order.Agent.Program, l.env)
	if err != nil {
		return back, err
	}
	defer c.clean()
	if err := c.instruct(order); err != nil {
		return back, err
	}

	name := fmt.Sprintf("%s.%d", fence.Turn, fence.Epoch)
	stdout, stderr, final := l.newLog(c, name+".stdout"), l.newLog(c, name+".stderr"), process.NewTail(maxResult)
	c.Argv = slices.Concat(order.Agent.Argv, order.Agent.Args)
	c.Timeout, c.Stdout, c.Stderr = order.Timeout, io.MultiWriter(stdout, final), stderr
	exit, failure, err := l.run(ctx, c)
	if err := errors.Join(err, stdout.Close(), stderr.Close()); err != nil {
		return back, err
	}
	fail := func(cause attempt.Cause, detail string) {
		if back.Failure == nil {
			back.Failure = &attempt.Failure{Cause: cause, Detail: strings.TrimSpace(detail)}
		}
	}
	switch {
	case exit.Cancelled:
		fail(attempt.CauseInterrupted, "it was interrupted")
	case exit.TimedOut:
		fail(attempt.CauseTimeout, "the agent "+failure)
	case failure != "":
		fail(attempt.CauseExit, "the agent failed: "+failure+"\n"+stderr.Excerpt(1500))
	}

	file, err := c.readResult()
	if err != nil {
		fail(attempt.CauseInvalid, "the file BCLAW_RESULT cannot be read: "+err.Error())
	}
	back.File, back.Final = c.mask.Overwrite(file), c.mask.Overwrite(final.Bytes())

	// Even an interrupted turn's work is kept.
	ctx = context.WithoutCancel(ctx)
	if order.Contract.Writes {
		back.Tree, back.Changes, err = s.worktree.Seal(ctx, order.Message)
	} else {
		back.Changes, err = s.worktree.Changes(ctx)
	}
	if unsealable, ok := errors.AsType[*workspace.UnsealableError](err); ok {
		fail(attempt.CauseInvalid, "the tree cannot be committed: "+unsealable.Error())
		return back, nil
	}
	return back, err
}

// instruct writes the brief and the contract, and tells the child where they are.
func (c *child) instruct(order worker.Order) error {
	contract, err := json.Marshal(order.Contract, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	briefPath, contractPath := filepath.Join(c.dir, "brief.md"), filepath.Join(c.dir, "contract.json")
	text, files := order.Brief.Render(c.dir)
	files[briefPath], files[contractPath] = text, string(contract)
	for path, content := range files {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	c.Stdin = briefPath
	c.setPlace(order.Contract.Place)
	c.Env = append(c.Env,
		"BCLAW_SLOT="+order.Contract.Slot,
		"BCLAW_TURN_ID="+string(order.Contract.Fence.Turn),
		"BCLAW_ATTEMPT_EPOCH="+strconv.Itoa(order.Contract.Fence.Epoch),
		"BCLAW_BRIEF="+briefPath,
		"BCLAW_CONTRACT="+contractPath,
		"BCLAW_RESULT="+filepath.Join(c.dir, resultFile),
	)
	return nil
}

func (c *child) readResult() ([]byte, error) {
	file, err := openLeft(c.dir, resultFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxResult+1))
	if len(data) > maxResult {
		return nil, fmt.Errorf("it is larger than %d MB", maxResult>>20)
	}
	return data, err
}

package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
	"bclaw/runtime/worker"
)

// call is one use of bclaw_loop. Calls run at once, and share nothing but the store.
type call struct {
	*server
	request
	project *project.Project
}

func (s *server) loop(ctx context.Context, _ *sdk.CallToolRequest, r request) (result *sdk.CallToolResult, _ any, err error) {
	all := intents()
	// The schema lets no other intent through.
	i := all[slices.IndexFunc(all, func(i intent) bool { return i.name == r.Intent })]
	if err := i.fits(r); err != nil {
		return nil, nil, err
	}
	// The SDK waits for its calls when it is told to end, and does not end them.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	c := &call{server: s, request: r}
	if c.project, err = project.Open(ctx, "."); err == nil && r.Loop != "" {
		c.Loop, err = c.project.Store.Resolve(r.Loop)
	}
	if err == nil {
		result, err = i.do(c, ctx)
	}
	return result, nil, err
}

// drive drives a loop that the call has started or resumed, for longer than the call lasts.
// It returns once the driver's first step is in the journal.
func (c *call) drive(l *loops.Loop) {
	id, p, begun := l.Loop, *c.project, make(chan struct{}, 1)
	c.faults.Delete(id)
	c.drivers.Go(func() {
		defer wake(begun)
		// The fault is stored before the lock goes, so whoever finds the driver gone finds why.
		if err := p.Drive(c.life, l, func(engine.Event) { wake(begun) }); err != nil {
			c.faults.Store(id, err)
		}
		_ = l.Close()
	})
	<-begun
}

func (c *call) open(ctx context.Context) (*sdk.CallToolResult, error) {
	compiled, faults := compiler.Compile(c.File, compiler.Options{Loop: c.Name, Goal: c.Goal, Vars: c.Vars})
	if compiled == nil {
		var text strings.Builder
		err := diagnostics.Text(&text, faults.Errors())
		return nil, cmp.Or(err, errors.New(text.String()))
	}
	l, leftOut, err := c.project.Start(ctx, compiled.Plan, compiled.Sources, c.Continue)
	if err != nil {
		return nil, err
	}
	c.Loop = l.Loop
	c.drive(l)
	view, err := c.await(ctx)
	if leftOut {
		view.Note = `The checkout's uncommitted changes are left out; workspace { from = "working-tree" } takes them in.`
	}
	return answer(view, err)
}

func (c *call) get(context.Context) (*sdk.CallToolResult, error) {
	l, err := c.project.Store.Read(c.Loop)
	if err != nil {
		return nil, err
	}
	if c.Artifact == "" {
		return answer(l.Describe())
	}
	body, err := l.Artifact(c.Artifact)
	return answer(map[string]string{"body": body}, err)
}

func (c *call) list(context.Context) (*sdk.CallToolResult, error) {
	const most = 50
	all, damage := c.project.Store.List()
	listed := struct {
		Loops   []loops.Summary `json:"loops"`
		Total   int             `json:"total"`
		Damaged string          `json:"damaged,omitzero"`
	}{Loops: all[:min(most, len(all))], Total: len(all)}
	if damage != nil {
		listed.Damaged = damage.Error()
	}
	return answer(listed, nil)
}

// advance goes on by itself only where that overrules no one: after a crash, and after a person's decision.
func (c *call) advance(ctx context.Context) (*sdk.CallToolResult, error) {
	l, err := c.project.Store.Read(c.Loop)
	if err != nil {
		return nil, err
	}
	if decided, _ := l.Decision(); l.Status == engine.Running || decided != nil {
		return c.resume(ctx)
	}
	return answer(c.await(ctx))
}

func (c *call) resume(ctx context.Context) (*sdk.CallToolResult, error) {
	if store := c.project.Store; store.Driver(c.Loop) == nil && !store.IsClosed(c.Loop) {
		l, err := c.project.Resume(c.Loop)
		if err == nil {
			c.drive(l)
		} else if store.Driver(c.Loop) == nil {
			return nil, err
		}
	}
	return answer(c.await(ctx))
}

// patience is short of the minute after which many clients give a call up.
func (c *call) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	seconds := min(max(*cmp.Or(c.Wait, new(45.0)), 0), 3600)
	return context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
}

func (c *call) turn(ctx context.Context) (*sdk.CallToolResult, error) {
	ctx, cancel := c.patience(ctx)
	defer cancel()
	taken, err := c.project.Take(ctx, c.Loop, c.Slot, c.Wait != nil)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New(`no turn was ready in time: "advance" waits for one`)
	}
	return answer(taken, err)
}

func (c *call) progress(context.Context) (*sdk.CallToolResult, error) {
	return answer(map[string]bool{"recorded": true}, c.project.Report(c.Loop, *c.Fence, c.Text))
}

func (c *call) completeTurn(ctx context.Context) (*sdk.CallToolResult, error) {
	if c.Result["fence"] == nil {
		c.Result["fence"] = json.RawMessage(plan.Canonical(c.Fence))
	}
	result := plan.Canonical(c.Result)
	if fence, err := worker.FenceIn(result); err != nil || fence != *c.Fence {
		return nil, cmp.Or(err, errors.New("the result has a fence of its own, which differs: leave that out"))
	}
	if _, err := c.project.HandIn(c.Loop, result); err != nil {
		return nil, err
	}
	return c.advance(ctx)
}

func (c *call) addArtifact(context.Context) (*sdk.CallToolResult, error) {
	l, err := c.claim()
	if err != nil {
		return nil, err
	}
	id, err := l.AddNote(c.project.Mask(l, c.Type), c.project.Mask(l, c.Text), project.Now())
	return answer(map[string]string{"id": id}, err)
}

func (c *call) claim() (*loops.Loop, error) {
	if err := c.project.Claim(); err != nil {
		return nil, err
	}
	return c.project.Store.Read(c.Loop)
}

func (c *call) pause(ctx context.Context) (*sdk.CallToolResult, error) {
	l, err := c.project.Stop(ctx, c.Loop, loops.Pause, "", func() {})
	if err != nil {
		return nil, err
	}
	return answer(look(l))
}

func (c *call) takeover(context.Context) (*sdk.CallToolResult, error) {
	if strings.TrimSpace(c.Cause) == "" || strings.TrimSpace(c.Liveness) == "" {
		return nil, errors.New("a takeover needs its cause and its liveness_evidence in words")
	}
	seat, err := c.project.TakeOver(c.Loop, loops.Takeover{
		Slot: c.Slot, Turn: c.Turn, Epoch: *c.Epoch, Cause: c.Cause, Testimony: attempt.Testimony{Liveness: c.Liveness}, ByAgent: true,
	})
	if err != nil {
		return nil, fmt.Errorf("nothing was taken over: %w", err)
	}
	return answer(map[string]engine.Turn{"fenced": seat.Turn}, nil)
}

package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/errand"
	"bclaw/runtime/evidence"
	"bclaw/runtime/local"
	"bclaw/runtime/process"
	"bclaw/runtime/project"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// batch is what one run of the generator came to. The close cell of its launch names it.
type batch struct {
	Candidates []control.Candidate `json:"candidates"`
	Elapsed    plan.Duration       `json:"elapsed"`
	Breach     string              `json:"breach,omitzero"`
}

func (c *Campaign) turns() authority.Turns {
	return authority.Turns{Dir: c.cells(), Keys: c.keys(), Loop: c.ID, Plan: c.Form.Digest, Instance: c.home.Store.Home.Instance}
}

func generatorTurn(iteration int) attempt.TurnID {
	return attempt.TurnID(fmt.Sprintf("generate-%d", iteration))
}

// generate goes through an iteration's launches to the one that settled, and makes one only if there is none.
func (c *Campaign) generate(ctx context.Context, e control.Generate) (_ control.Input, err error) {
	turns, turn := c.turns(), generatorTurn(e.Iteration)
	clock, err := c.clock(string(turn))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, clock.stop()) }()
	for epoch := 0; ctx.Err() == nil; {
		fruitless := control.Generated{Lost: epoch - 1, Elapsed: clock.used()}
		standing, err := turns.Inspect(turn, epoch)
		switch closed := standing.Close; {
		case err != nil:
		case closed != nil && closed.Verdict == attempt.Settled:
			return c.generated(closed, epoch)
		case closed != nil:
			epoch++
		case standing.Launch != nil:
			failure := &attempt.Failure{Cause: attempt.CauseCrash}
			_, _, err = turns.Close(attempt.Close{Verdict: attempt.Retry, Fence: standing.Generation.Fence, Failure: failure})
		case epoch > 0 && c.exhaustedBy(fruitless):
			return fruitless, nil
		default:
			e.Timeout = min(e.Timeout, time.Duration(c.Form.Ceilings.Wall-c.Spent.Wall)-clock.earlier)
			err = c.launch(ctx, e, standing.Generation, clock)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// exhaustedBy asks a copy of the controller whether the launches that were cut short have used up the budget.
func (c *Campaign) exhaustedBy(lost control.Generated) bool {
	state := *c.State
	_, _, _ = state.Step(project.Now(), lost)
	return state.Ending.Outcome == control.Exhausted
}

// abandon returns the cancel of an iteration, with what its launches may have spent.
func (c *Campaign) abandon(e control.Generate) control.Input {
	turn, cancel := generatorTurn(e.Iteration), control.Cancel{}
	for c.turns().Launched(turn, cancel.Lost) {
		cancel.Lost++
	}
	// A damaged clock must not stand in the way of a cancel.
	if clock, err := c.clock(string(turn)); err == nil {
		cancel.Elapsed = clock.earlier
	}
	return cancel
}

func (c *Campaign) generated(closed *attempt.Close, lost int) (control.Input, error) {
	b, err := get[batch](c, closed.Result.Summary.Digest)
	if err != nil {
		return nil, err
	}
	usage := control.Usage{Cost: closed.Usage.CostUSD, Currency: "USD"}
	if in, out := closed.Usage.InputTokens, closed.Usage.OutputTokens; in != nil && out != nil {
		usage.Tokens = new(*in + *out)
	}
	return control.Generated{Candidates: b.Candidates, Usage: usage, Elapsed: time.Duration(b.Elapsed), Breach: b.Breach, Lost: lost}, nil
}

// launch crosses a generation's launch cell, runs the generator, and closes it. generation is nil for the first.
func (c *Campaign) launch(ctx context.Context, e control.Generate, generation *attempt.Generation, clock *clock) error {
	turns, form := c.turns(), c.Form
	p, err := readPinned(ctx, c.home.Repo, form)
	if err = errors.Join(err, checkConfinement(form)); err != nil {
		return err
	}
	if turns.Programs, err = errand.Prepare(ctx, c.home.Repo, p.tree, form.GeneratorName, form.Generator); err != nil {
		return err
	}
	if generation == nil {
		generation = new(turns.Mint(generatorTurn(e.Iteration), 0, authority.NewSite()))
	}
	job, err := c.errand(p, e, generation.Fence)
	if err == nil {
		err = clock.tick()
	}
	if err != nil {
		return err
	}
	if won, err := turns.Cross(*generation, tree.Snapshot{}); !won {
		return err
	}
	done, err := job.Run(ctx)
	if err != nil {
		return err
	}
	closing := attempt.Close{Verdict: attempt.Settled, Fence: generation.Fence, Usage: done.Usage}
	var b batch
	switch failure := done.Failure; {
	case failure == nil:
		if b, err = c.collect(p, done.Left, e.Most, process.NewMasker(process.WithEnv(os.Environ(), form.Generator.Env))); err != nil {
			return err
		}
	case failure.Cause == attempt.CauseExit:
		b.Candidates = []control.Candidate{{Invalid: "the generator exited with an error"}}
	case failure.Cause.SpendsAttempt() && failure.Cause != attempt.CauseServer:
		b.Candidates = []control.Candidate{{Invalid: fmt.Sprintf("the generator's run ended as %s", failure.Cause)}}
	default:
		closing.Verdict, closing.Failure = attempt.Retry, &attempt.Failure{Cause: failure.Cause}
		_, _, err := turns.Close(closing)
		return errors.Join(err, fmt.Errorf("the generator could not run: %s", failure.Detail))
	}
	b.Elapsed = plan.Duration(clock.used())
	digest, err := put(c, b)
	if err == nil {
		closing.Result = &attempt.Result{Summary: evidence.Body{Digest: digest, Size: len(plan.Canonical(b))}}
		_, _, err = turns.Close(closing)
	}
	return err
}

// strayBytes is the room for what an agent leaves beside its candidates.
const strayBytes = 16 << 20

func (c *Campaign) errand(p *pinned, e control.Generate, fence attempt.Fence) (errand.Errand, error) {
	config, err := c.launcherConfig()
	if err != nil {
		return errand.Errand{}, err
	}
	told, err := c.brief(p.exploration, e)
	order := worker.Order{
		Agent: c.Form.Generator, Brief: told, Timeout: e.Timeout,
		Contract: worker.Contract{Fence: fence, Slot: "generator", Place: worker.Place{Loop: c.ID, Phase: "generate", Iteration: e.Iteration}},
	}
	if c.Form.Ceilings.Currency == "USD" {
		order.MaxCostUSD = c.Form.PerRun.Cost
	}
	job := errand.Errand{Config: config, Order: order, Scripts: p.tree, Given: p.blanks(c.Form, e.Most), MaxBytes: strayBytes + int64(e.Most)*c.Form.PerRun.OutputBytes}
	for _, data := range job.Given {
		job.MaxBytes += int64(len(data))
	}
	return job, err
}

// LogDir is where the generator's output goes.
func (c *Campaign) LogDir() string { return c.dir.Path("logs") }

func errandsDir(device authority.Device) string { return filepath.Join(device.Dir, "errands") }

func (c *Campaign) launcherConfig() (local.Config, error) {
	device, err := c.home.Device()
	return local.Config{
		Repo: c.home.Repo, Home: device.Dir, Keys: device.KeysDir(), Logs: c.LogDir(), Family: c.dir.Path("processes"),
		Dir: filepath.Join(errandsDir(device), c.home.Store.Home.Instance+"-"+c.ID),
	}, err
}

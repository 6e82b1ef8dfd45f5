package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/admit"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/campaign/stats"
	"bclaw/runtime/paths"
)

func (p *pinned) baseline(form *plan.Campaign) eval.Arm {
	return eval.Arm{ID: wire.Baseline, Files: p.files, Capabilities: baselineCapabilities(form)}
}

// plan fixes an experiment's schedule. The label keeps two campaigns from sharing observations.
func (p *pinned) plan(ctx context.Context, form *plan.Campaign, e control.Experiment, candidate eval.Arm, label string) (*eval.Plan, error) {
	tasks := p.exploration
	if e.HeldOut {
		tasks = p.heldOut
	}
	candidate.ID = wire.Treatment
	return eval.New(ctx, eval.Experiment{
		Kind: eval.WithCandidate, Scope: eval.Scope(form.Selection.Evidence), Tasks: tasks, Adapter: p.adapter,
		Arms: []eval.Arm{p.baseline(form), candidate}, Passes: []wire.Pass{wire.Run1},
		Repetitions: e.Repetitions, Seed: e.Seed, Interleave: true, Label: label,
		Limits: wire.Limits{ElapsedMS: max(1, time.Duration(form.PerRun.Timeout).Milliseconds()), StdoutBytes: form.PerRun.OutputBytes},
		Unseen: []*wire.TaskSet{p.exploration, p.heldOut}, VerifierGlobs: form.Evaluation.Verifier,
		EditableNames: form.Evaluation.Editable, Writable: admit.Writable(form),
	})
}

// arm rebuilds a candidate from the store. Every blob is hashed as it is read.
func (c *Campaign) arm(p *pinned, digest plan.Digest) (eval.Arm, error) {
	candidate, err := c.Candidate(digest)
	if err != nil {
		return eval.Arm{}, err
	}
	arm := eval.Arm{Files: maps.Clone(p.files), Capabilities: candidate.Capabilities.After}
	for _, change := range candidate.Changes {
		if arm.Files[change.Path], err = c.blobs().Get(change.After); err != nil {
			break
		}
	}
	return arm, err
}

// ReportsDir holds each experiment's journal and report.
func (c *Campaign) ReportsDir() string { return c.dir.Path("reports") }

func (c *Campaign) output(e control.Experiment) string { return c.dir.Sub("reports").Path(e.ID) }

func (c *Campaign) begun(e control.Experiment) bool { return paths.Exists(c.output(e)) }

// once keeps an experiment from starting over under another id, which would be a second chance at its test.
func (c *Campaign) once(e control.Experiment, schedule *eval.Plan) error {
	held, _, err := cell[string](c, "experiment."+e.ID).Decide(&schedule.ID)
	if err == nil && *held != schedule.ID {
		return fmt.Errorf("the experiment %s is not the one that was begun: go on with the same bclaw in the same checkout, or cancel the campaign", e.ID)
	}
	return err
}

// evaluate runs what is left of an experiment, as far as the ceilings allow.
func (c *Campaign) evaluate(ctx context.Context, e control.Evaluate, options Options) (control.Input, error) {
	p, err := readPinned(ctx, c.home.Repo, c.Form)
	if err != nil {
		return nil, err
	}
	candidate, err := c.arm(p, e.Candidate)
	if err = errors.Join(err, checkConfinement(c.Form)); err != nil {
		return nil, err
	}
	schedule, err := p.plan(ctx, c.Form, e.Experiment, candidate, c.ID)
	if err == nil {
		err = p.checkScripts(ctx, c.home.Repo, c.Form, schedule)
	}
	if err == nil {
		err = c.pinScripts(e.HeldOut, schedule)
	}
	if err == nil {
		err = c.once(e.Experiment, schedule)
	}
	if err != nil {
		return nil, err
	}
	clock, err := c.clock(e.ID)
	if err != nil {
		return nil, err
	}
	var settled control.Spend
	var unsaved error
	outcome, err := schedule.Run(ctx, eval.Options{
		Output: c.output(e.Experiment), Jobs: options.Jobs, Keys: c.keys(), Version: options.Version,
		Admit: func(progress eval.Progress) bool {
			if !fits(c.Form, settled, progress, e.Left) || clock.used() >= time.Duration(e.Left.Wall) {
				return false
			}
			unsaved = clock.tick()
			return unsaved == nil
		},
		Observe: func(o eval.Observation, progress eval.Progress) {
			settled = settled.Charge(c.Form, observed(o).Usage)
			options.Observed(e.Experiment, progress)
		},
	})
	if err = errors.Join(err, unsaved, clock.stop()); err != nil || ctx.Err() != nil && !outcome.Final() {
		return nil, err
	}
	answer := control.Evaluated{
		Experiment: e.ID, Report: outcome.ReportDigest, Scope: c.Form.Selection.Evidence, Elapsed: clock.used(), Lost: outcome.Lost,
	}
	for _, o := range outcome.Observations {
		answer.Observations = append(answer.Observations, observed(o))
		if o.Arm == wire.Treatment && o.Reason == eval.VerifierChanged {
			answer.Breach = "under it, the adapter changed the verifier's files"
		}
	}
	return answer, nil
}

// fits reports whether one more run's allowance does, beside that of each run that is under way or was lost.
func fits(form *plan.Campaign, settled control.Spend, progress eval.Progress, left control.Spend) bool {
	aside := control.Allowance(form, 1+progress.Running+progress.Lost)
	return settled.Tokens+aside.Tokens <= left.Tokens && settled.Cost+aside.Cost <= left.Cost+stats.Tolerance
}

// observed gives no verdict to a run that is not known to have had its arm's configuration. What it spent counts all the same.
func observed(o eval.Observation) control.Observation {
	seen := control.Observation{
		Task: o.Task, Repetition: o.Repetition, Candidate: o.Arm == wire.Treatment, Usage: control.Usage{Tokens: o.Tokens()}, Elapsed: o.Elapsed(),
	}
	if cost := o.Cost(); cost != nil {
		seen.Usage.Cost, seen.Usage.Currency = &cost.Amount, cost.Currency
	}
	if o.Eligible() {
		seen.Result = map[eval.Verdict]control.Result{eval.Passed: control.Passed, eval.Failed: control.Failed}[o.Verdict]
	}
	return seen
}

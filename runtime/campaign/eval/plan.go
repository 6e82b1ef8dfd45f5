package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// Bounds that a report's schema sets.
const (
	MaxRepetitions  = 1000
	maxObservations = 1_000_000
	maxSeed         = 256
)

// Plan is an experiment that was checked, with its schedule.
type Plan struct {
	// ID names the experiment's folder. It follows from Digest, which covers the Experiment and the content of its scripts.
	ID             string
	Digest         plan.Digest
	ScheduleDigest plan.Digest

	exp     Experiment
	slots   []slot
	source  *source
	adapter command
	tasks   []task
	reach   reach
	drifted []string
}

// New checks all that can be checked without running a task, and writes nothing.
func New(ctx context.Context, e Experiment) (_ *Plan, err error) {
	e.Arms = slices.Clone(e.Arms)
	for i, arm := range e.Arms {
		if arm.Capabilities == nil {
			e.Arms[i].Capabilities = wire.DefaultCapabilities()
		}
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	p := &Plan{exp: e, slots: e.schedule()}
	p.ScheduleDigest = e.scheduleDigest(p.slots)
	if p.source, err = openSource(ctx, e.Tasks); err != nil {
		return nil, err
	}
	if err := p.findPrograms(); err != nil {
		return nil, err
	}
	if err := p.fence(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(p.checkFiles(), p.findDrift(ctx)); err != nil {
		return nil, err
	}
	p.Digest = p.identity()
	p.ID = idPrefix + p.Digest.Hex()[:24]
	return p, nil
}

const idPrefix = "eval-"

// Size is the number of observations.
func (p *Plan) Size() int { return len(p.slots) }

// Withheld lists the source's files that only prepare and verify get.
func (p *Plan) Withheld() []string { return slices.Sorted(maps.Keys(p.reach.withheld)) }

// Revision is the source's commit, or the task set's digest if the source is bundled.
func (p *Plan) Revision() string {
	if p.source.repo == nil {
		return p.exp.Tasks.Digest.Hex()
	}
	return string(p.source.at.Commit)
}

// ordered reports whether some holds first, second, or both in that order.
func ordered[T comparable](some []T, first, second T) bool {
	return slices.Equal(some, []T{first}) || slices.Equal(some, []T{second}) || slices.Equal(some, []T{first, second})
}

func (e *Experiment) check() error {
	var arms []wire.Arm
	for _, arm := range e.Arms {
		arms = append(arms, arm.ID)
	}
	size := len(e.Arms) * e.Repetitions * len(e.Passes) * len(e.Tasks.Tasks)
	switch {
	case !slices.Contains([]Kind{TwoPass, Ablation, WithCandidate}, e.Kind):
		return fmt.Errorf("there is no kind of experiment %q", e.Kind)
	case !ordered(arms, wire.Baseline, wire.Treatment), !ordered(e.Passes, wire.Run1, wire.Run2):
		return fmt.Errorf("an experiment takes one or both arms and passes, in order, not %v and %v", arms, e.Passes)
	case e.Scope != Offline && e.Scope != Live:
		return fmt.Errorf("the evidence scope is %q: declare %s or %s", e.Scope, Offline, Live)
	case e.Scope == Live && e.Tasks.Source.Kind == wire.Bundled:
		return e.Tasks.BlameSource("kind", fmt.Sprintf("a bundled source is a fixture, and cannot give %s evidence: use a git source, or declare %s", Live, Offline))
	case e.Repetitions < 1 || e.Repetitions > MaxRepetitions:
		return fmt.Errorf("%d repetitions: ask for 1 to %d", e.Repetitions, MaxRepetitions)
	case e.Seed == "" || !utf8.ValidString(e.Seed) || utf8.RuneCountInString(e.Seed) > maxSeed:
		return fmt.Errorf("the seed is not 1 to %d characters of UTF-8: give another", maxSeed)
	case e.Limits.ElapsedMS < 0 || e.Limits.StdoutBytes < 0:
		return errors.New("an experiment's limits cannot be negative")
	case size > maxObservations:
		return fmt.Errorf("%d observations are more than the %d that a report holds: lower the repetitions, or split the task set", size, maxObservations)
	}
	room := wire.MaxID - len(rowID(arms[len(arms)-1], e.Repetitions-1, wire.Run1, ""))
	for i, t := range e.Tasks.Tasks {
		if len(t.ID) > room {
			return e.Tasks.BlameTask(i, fmt.Sprintf("this would make an observation's id too long: shorten it to %d characters", room), "id")
		}
	}
	return nil
}

// checkFiles refuses an arm whose files would decide their own verdict.
func (p *Plan) checkFiles() error {
	for _, arm := range p.exp.Arms {
		names := slices.Sorted(maps.Keys(arm.Files))
		for _, name := range names {
			if !wire.IsLocalPath(name) || path.Clean(name) != name || name == "." || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
				return fmt.Errorf("the %s's file %q is not a plain path in the source", arm.ID, name)
			}
			if p.reach.omits(name) {
				return fmt.Errorf("the %s's file %q is kept from the adapter, so a candidate cannot change it", arm.ID, name)
			}
		}
		for i := 0; i < len(p.tasks) && len(names) > 0; i++ {
			if watched := p.tasks[i].watches(names); len(watched) > 0 {
				return p.exp.Tasks.BlameTask(i, fmt.Sprintf("this depends on %q, so the %s cannot change that file", watched[0], arm.ID), "verify")
			}
		}
	}
	return nil
}

func (p *Plan) identity() plan.Digest {
	e := p.exp
	digests := []plan.Digest{e.Tasks.Digest, e.Adapter.Digest, p.ScheduleDigest, p.adapter.sum}
	for _, arm := range e.Arms {
		digests = append(digests, arm.Files.Digest(), arm.Capabilities.Digest())
	}
	for _, t := range p.tasks {
		digests = append(digests, t.prepare.sum, t.verify.sum)
	}
	return plan.DigestOf(struct {
		Digests         []plan.Digest
		Kind            Kind
		Scope           Scope
		Label           string
		Limits          wire.Limits
		Withheld, Paths []string
	}{digests, e.Kind, e.Scope, e.Label, e.Limits, p.Withheld(), slices.Concat(p.reach.hidden, []string{""}, p.reach.editable, []string{""}, p.reach.writable)})
}

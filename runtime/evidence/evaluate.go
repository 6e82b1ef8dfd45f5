package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

// Evaluator tests the conditions of one loop.
type Evaluator struct {
	plan    *plan.Plan
	loop    string
	opened  time.Time
	trusted seal.Verifier
	// checked remembers seal checks, the only costly step.
	checked map[*Item]Reason
}

// NewEvaluator returns the evaluator of a loop.
func NewEvaluator(p *plan.Plan, loop string, opened time.Time, trusted seal.Verifier) *Evaluator {
	return &Evaluator{p, loop, opened, trusted, map[*Item]Reason{}}
}

// Scene is the moment at which a condition is tested.
type Scene struct {
	Now         time.Time
	Ledger      *Ledger
	Tree        tree.ID
	TreeVersion int
	// Author is the role that made the tree's last change.
	Author string
	Window Window
	// Progress answers the tests that read the engine's state and not evidence.
	// It returns why the test fails, or "".
	Progress func(plan.Test) string
}

// Window is the part of a ledger that a condition sees. The zero value is the whole loop.
type Window struct {
	// From is the position of the first item in it.
	From int
	// Iteration is what the sealed iteration of each item in it must start with.
	Iteration []int
}

// CommandDigest binds a report to the exact commands behind a protocol's name for them.
func CommandDigest(p *plan.Plan, name string) plan.Digest {
	var commands []plan.Command
	for _, bound := range p.Bindings[name] {
		commands = append(commands, p.Commands[bound])
	}
	return plan.DigestOf(commands)
}

// Decide tests a condition, and records what counted and what did not.
func (e *Evaluator) Decide(gate Gate, step string, condition *plan.Condition, scene Scene) Decision {
	text := condition.String()
	decision := Decision{
		Gate: gate, Step: step, Condition: text, ConditionDigest: plan.Sum([]byte(text)),
		Verdict: e.verdict(condition, &e.plan.Policy, scene),
	}
	if e.plan.ShadowPolicy != nil {
		decision.Shadow = new(e.verdict(condition, e.plan.ShadowPolicy, scene))
	}
	return decision
}

// Eligible reports whether an item could count as an artifact now.
func (e *Evaluator) Eligible(item *Item, now time.Time) bool {
	policy := &e.plan.Policy
	return item.Deliverable() && cmp.Or(e.admit(item, policy, now), authorise(item, policy, plan.RightArtifact)) == ""
}

func (e *Evaluator) verdict(condition *plan.Condition, policy *plan.Policy, scene Scene) Verdict {
	t := trial{Evaluator: e, Scene: scene, policy: policy, record: Verdict{Policy: policy.Name}}
	t.record.Unmet = t.unmet(condition)
	t.record.Passed = len(t.record.Unmet) == 0
	return t.record
}

// trial is one test of a condition under one policy.
type trial struct {
	*Evaluator
	Scene
	policy *plan.Policy
	record Verdict
}

// unmet returns nothing if the condition holds. Every part is tested, so that the record is whole.
func (t *trial) unmet(c *plan.Condition) []string {
	switch {
	case c.Test != nil:
		if why := t.test(*c.Test); why != "" {
			return []string{c.Test.String() + ": " + why}
		}
		return nil
	case c.Not != nil:
		if len(t.unmet(c.Not)) == 0 {
			return []string{c.Not.String() + " holds"}
		}
		return nil
	}
	var all []string
	some := false
	for _, part := range slices.Concat(c.All, c.Any) {
		why := t.unmet(part)
		some = some || len(why) == 0
		all = append(all, why...)
	}
	if c.Any != nil && some {
		return nil
	}
	return all
}

// test returns why a test fails, or "".
func (t *trial) test(test plan.Test) string {
	switch test.Is {
	case plan.CommandGreen:
		return t.command(test, Green)
	case plan.CommandRed:
		return t.command(test, Red)
	case plan.ReviewerGreen:
		return t.reviewers(test)
	case plan.Approved:
		return t.approval(test)
	case plan.ArtifactProduced, plan.MinArtifacts:
		return t.count(test, topic{plan.ArtifactProduced, test.Type, test.Step})
	case plan.CriticSignal:
		return t.count(test, topic{plan.CriticSignal, "", test.Step})
	default:
		return t.Progress(test)
	}
}

func (t *trial) command(test plan.Test, want Outcome) string {
	item, position := t.Ledger.latest(topic{plan.CommandGreen, test.Command, ""})
	if item == nil {
		return "it has not run"
	}
	return t.judgeLatest("its latest run", item, position, want, test.Is.Right(), func() Reason {
		if item.Envelope.Subject.Command != CommandDigest(t.plan, test.Command) {
			return WrongCommand
		}
		return ""
	})
}

func (t *trial) reviewers(test plan.Test) string {
	slots := t.plan.Roles[test.Role]
	need, have, first := cmp.Or(test.N, len(slots), 1), 0, ""
	for _, slot := range slots {
		why := slot.ID + " has given no verdict"
		if item, position := t.Ledger.latest(topic{plan.ReviewerGreen, slot.ID, ""}); item != nil {
			why = t.judgeLatest("the verdict of "+slot.ID, item, position, Accepted, test.Is.Right(), func() Reason {
				if t.Author == test.Role {
					return SelfApproval
				}
				return ""
			})
		}
		if why == "" {
			have++
		}
		first = cmp.Or(first, why)
	}
	switch {
	case have >= need:
		return ""
	case len(slots) == 1 && need == 1:
		return first
	}
	return fmt.Sprintf("%d of the %d needed accept; %s", have, need, cmp.Or(first, "there are no more slots"))
}

func (t *trial) approval(test plan.Test) string {
	item, position := t.Ledger.latest(topic{plan.Approved, "", test.Step})
	if item == nil {
		return "no one has decided"
	}
	return t.judgeLatest("the decision", item, position, Approved, test.Is.Right(), func() Reason {
		if item.Envelope.Subject.Shown == "" {
			return ""
		}
		shown := t.Ledger.Find(item.Envelope.Subject.Shown)
		if shown == nil {
			return SubjectMismatch
		}
		for _, later := range t.Ledger.from(topic{plan.ArtifactProduced, shown.Type, ""}, position+1) {
			if other := t.Ledger.Items[later]; other.Deliverable() && other.Body.Digest != shown.Body.Digest {
				return Superseded
			}
		}
		return ""
	})
}

// judgeLatest tests evidence that is bound to a tree. Only the latest of its
// kind is ever looked at, so a flawed item never lets an older one speak again.
func (t *trial) judgeLatest(what string, item *Item, position int, want Outcome, right plan.Right, particular func() Reason) string {
	reason := cmp.Or(t.admit(item, t.policy, t.Now), t.Window.excludes(item, position))
	switch subject := &item.Envelope.Subject; {
	case reason != "":
	case subject.Tree != t.Tree || subject.TreeVersion != t.TreeVersion:
		reason = TreeChanged
	case item.Outcome != want:
		t.note(item, WrongOutcome)
		return fmt.Sprintf("%s is %s", what, item.Outcome)
	default:
		reason = cmp.Or(authorise(item, t.policy, right), particular())
	}
	if t.note(item, reason); reason != "" {
		return what + " " + reason.Explain()
	}
	return ""
}

func (t *trial) count(test plan.Test, about topic) string {
	window := t.Window
	if test.WholeLoop {
		window = Window{}
	}
	need, last := cmp.Or(test.N, 1), Reason("")
	counted := map[authoredBody]bool{}
	for _, position := range t.Ledger.from(about, window.From) {
		item := t.Ledger.Items[position]
		reason := cmp.Or(t.admit(item, t.policy, t.Now), window.excludes(item, position), authorise(item, t.policy, test.Is.Right()))
		if reason == "" && counted[item.authoredBody()] {
			reason = Duplicate
		}
		if t.note(item, reason); reason != "" {
			last = reason
			continue
		}
		if counted[item.authoredBody()] = true; len(counted) == need {
			return ""
		}
	}
	if item, position := t.Ledger.latest(about); item != nil && position < window.From {
		last = WrongIteration
		t.note(item, last)
	}
	why := "there is none"
	if need > 1 {
		why = fmt.Sprintf("%d of the %d needed", len(counted), need)
	}
	if last != "" {
		why += "; one that was not counted " + last.Explain()
	}
	return why
}

func (w Window) excludes(item *Item, position int) Reason {
	sealed := item.Envelope.Subject.Iteration
	if position < w.From || !slices.Equal(sealed[:min(len(sealed), len(w.Iteration))], w.Iteration) {
		return WrongIteration
	}
	return ""
}

// maxRejections keeps a record from growing with the length of the loop.
const maxRejections = 32

func (t *trial) note(item *Item, reason Reason) {
	rejection := Rejection{item.ID, reason}
	switch {
	case reason == "" && !slices.Contains(t.record.Accepted, item.ID):
		t.record.Accepted = append(t.record.Accepted, item.ID)
	case reason != "" && len(t.record.Rejected) < maxRejections && !slices.Contains(t.record.Rejected, rejection):
		t.record.Rejected = append(t.record.Rejected, rejection)
	}
}

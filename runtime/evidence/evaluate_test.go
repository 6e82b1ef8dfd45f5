package evidence

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

func TestMain(m *testing.M) {
	// A default, which the command line can replace.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestSoundEvidenceIsAccepted(t *testing.T) {
	for test, play := range map[plan.Test]func(*world) *Item{
		green:    func(w *world) *Item { w.run(Red); return w.run(Green) },
		red:      func(w *world) *Item { w.run(Green); return w.run(Red) },
		reviewed: func(w *world) *Item { w.review("reviewer", ChangesRequested); return w.review("reviewer", Accepted) },
		approved: func(w *world) *Item { defer w.idea("b", "x"); return w.ask(Approved, w.idea("a", "x").ID) },
		produced: func(w *world) *Item { defer w.change("next"); return w.idea("a", "x") },
		{Is: plan.ArtifactProduced, Type: "idea", Step: "inner"}: func(w *world) *Item {
			w.idea("a", "x")
			return w.idea("a", "x", func(i *Item) { i.Phase, i.Iteration = "inner", []int{2, 5} })
		},
		{Is: plan.CriticSignal}: func(w *world) *Item {
			w.idea("a", "x")
			return w.idea("a", "", func(i *Item) { i.Outcome = Signal })
		},
	} {
		w := newWorld()
		w.expect(t, "with no evidence", test, false)
		item := play(w)
		w.Now = w.Now.Add(-clockSkew)
		if got := w.decide(test); !got.Passed || !slices.Equal(got.Accepted, []string{item.ID}) || got.Rejected != nil || got.Shadow != nil {
			t.Errorf("%s: got %+v", test, got)
		}
	}
}

func TestReviewerQuorum(t *testing.T) {
	w := newWorld()
	all, two := plan.Test{Is: plan.ReviewerGreen, Role: "panel"}, plan.Test{Is: plan.ReviewerGreen, Role: "panel", N: 2}
	w.review("panel.1", Accepted)
	w.review("panel.1", Accepted)
	w.review("reviewer", Accepted)
	w.expect(t, "one slot twice, and another role", two, false)
	w.review("panel.2", Accepted)
	w.expect(t, "two slots", two, true)
	w.expect(t, "two slots", all, false)
	w.review("panel.3", Accepted)
	w.expect(t, "three slots", all, true)
	w.review("panel.1", ChangesRequested)
	w.expect(t, "one thinks again", all, false)
	w.expect(t, "a role with no slots", plan.Test{Is: plan.ReviewerGreen, Role: "nobody"}, false)
}

func TestCounting(t *testing.T) {
	w, wholeLoop := newWorld(), twoIdeas
	wholeLoop.WholeLoop = true
	w.idea("a", "x")
	w.iterate()
	w.idea("b", "x")
	w.expect(t, "one in each iteration", twoIdeas, false)
	w.expect(t, "one in each iteration", wholeLoop, true)
	for range 2 * maxRejections {
		w.idea("b", "x")
	}
	if got := w.decide(twoIdeas); got.Passed || len(got.Rejected) != maxRejections {
		t.Errorf("many duplicates gave %+v", got)
	}
	w.idea("a", "x")
	w.expect(t, "the same words from two slots", twoIdeas, true)
}

func TestCustomAndShadowPolicies(t *testing.T) {
	open := plan.Policy{Name: "open", Grants: plan.Issued()}
	hasty := plan.Policy{Name: "hasty", Grants: plan.Issued(), MaxAge: plan.Duration(time.Minute)}
	people := plan.Policy{Name: "people", Grants: slices.DeleteFunc(plan.Issued(), func(g plan.Grant) bool { return g.Producer != plan.ProducerOperator })}
	rejected := map[string][]Rejection{"hasty": {{"art_1", Expired}}, "people": {{"art_1", WrongChannel}}}
	for _, policy := range []plan.Policy{open, hasty, people} {
		for _, shadow := range []plan.Policy{open, hasty, people} {
			w := newWorld()
			w.plan.Policy, w.plan.ShadowPolicy = policy, &shadow
			item := w.idea("a", "x", func(i *Item) {
				if policy.MaxAge > 0 {
					i.Envelope.ValidUntil = w.Now.Add(time.Duration(policy.MaxAge))
				}
			})
			w.Now = w.Now.Add(time.Hour)
			got := w.decide(produced)
			for verdict, name := range map[*Verdict]string{&got.Verdict: policy.Name, got.Shadow: shadow.Name} {
				if verdict.Policy != name || verdict.Passed != (name == "open") || !slices.Equal(verdict.Rejected, rejected[name]) {
					t.Errorf("%s shadowed by %s: got %+v", policy.Name, shadow.Name, verdict)
				}
			}
			if w.evaluator().Eligible(item, w.Now) != got.Passed {
				t.Errorf("%s shadowed by %s: Eligible disagrees with the decision", policy.Name, shadow.Name)
			}
		}
	}
}

// Any formula, after any history, has the value that a plain model gives it.
func TestAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		w.Progress = func(plan.Test) string { return "no" }
		var run, verdict Outcome
		for range rapid.IntRange(0, 8).Draw(t, "steps") {
			switch rapid.SampledFrom([]string{"run", "review", "forge", "change", "iterate"}).Draw(t, "step") {
			case "run":
				run = w.run(rapid.SampledFrom([]Outcome{Green, Red, Refused}).Draw(t, "outcome")).Outcome
			case "review":
				verdict = w.review("reviewer", rapid.SampledFrom([]Outcome{Accepted, ChangesRequested}).Draw(t, "verdict")).Outcome
			case "forge":
				w.run(Red).Outcome, run = Green, ""
			case "change":
				w.change(rapid.SampledFrom([]tree.ID{"first", "next"}).Draw(t, "tree"))
				run, verdict = "", ""
			case "iterate":
				w.iterate()
				run, verdict = "", ""
			}
		}
		holds := map[plan.Test]bool{green: run == Green, red: run == Red, reviewed: verdict == Accepted}
		var formula func(depth int) (*plan.Condition, bool)
		formula = func(depth int) (*plan.Condition, bool) {
			if depth == 0 {
				test := rapid.SampledFrom([]plan.Test{green, red, reviewed, {Is: plan.TreeChanged}}).Draw(t, "test")
				return &plan.Condition{Test: &test}, holds[test]
			}
			a, x := formula(depth - 1)
			b, y := formula(depth - 1)
			switch rapid.SampledFrom([]string{"&&", "||", "!"}).Draw(t, "operator") {
			case "&&":
				return &plan.Condition{All: []*plan.Condition{a, b}}, x && y
			case "||":
				return &plan.Condition{Any: []*plan.Condition{a, b}}, x || y
			}
			return &plan.Condition{Not: a}, !x
		}
		condition, want := formula(rapid.IntRange(0, 3).Draw(t, "depth"))
		if got := w.evaluator().Decide(When, "phase", condition, w.Scene); got.Passed != want {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestSealSurvivesTheJournal(t *testing.T) {
	for body, inline := range map[string]bool{
		"": true, "<é\u2028\x00>": true, strings.Repeat("x", inlineLimit): true, strings.Repeat("x", inlineLimit+1): false, "\xff": false,
	} {
		data, err := json.Marshal(newWorld().idea("a", body))
		var back Item
		if err == nil {
			err = json.Unmarshal(data, &back)
		}
		if reason := back.Check(seal.Ring{device.Public()}); err != nil || reason != "" || back.Body.Inline() != inline || back.Body.Size != len(body) {
			t.Errorf("%.20q: %v, %q, inline %v", body, err, reason, back.Body.Inline())
		}
	}
}

func TestClonesGrowApart(t *testing.T) {
	w := newWorld()
	for range 3 {
		w.run(Red)
	}
	original, clone := w.Ledger, w.Ledger.Clone()
	idea := w.idea("a", "x")
	w.run(Green)
	w.Ledger = &clone
	w.run(Broken)
	if original.LatestRun("tests").Outcome != Green || clone.LatestRun("tests").Outcome != Broken || !clone.Add(idea) || original.Add(idea) {
		t.Error("a ledger and its clone share their later items")
	}
}

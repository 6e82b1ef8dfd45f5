package engine

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"bclaw/compiler"
	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
	"bclaw/runtime/evidence"
)

var (
	protocols = flag.Uint64("protocols", 400, "how many protocols TestProver generates")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first")
)

// mostStates bounds the exploration of one protocol. An unsafe run that is found before that still counts.
const mostStates = 600

// TestProver holds the checker to the engine. Each generated protocol is checked,
// and every run of it is explored: no unsafe one may pass, and few safe ones may be refused.
func TestProver(t *testing.T) {
	policy := defaultPolicy(t)
	var mu sync.Mutex
	counts := map[string]int{}
	t.Run("protocols", func(t *testing.T) {
		const shares = 4
		for share := range uint64(shares) {
			t.Run(fmt.Sprint(share), func(t *testing.T) {
				t.Parallel()
				file := filepath.Join(t.TempDir(), "plan.json")
				for i := share; i < *protocols && !t.Failed(); i += shares {
					kinds := crossCheck(t, *firstSeed+i, policy, file)
					mu.Lock()
					for _, kind := range kinds {
						counts[kind]++
					}
					mu.Unlock()
				}
			})
		}
	})
	t.Log(counts)
	if 100*counts["safe, refused"] > counts["safe"] {
		t.Errorf("%d of %d safe protocols were refused", counts["safe, refused"], counts["safe"])
	}
	// The generator must go on giving the comparison something to bite on.
	for _, kind := range []string{"safe", "safe, writes", "unverified-success", "stale-evidence", "self-approval", "unsatisfiable-condition", "unreachable-phase"} {
		if counts[kind] == 0 && *protocols >= 400 && !t.Failed() {
			t.Errorf("no protocol was %q", kind)
		}
	}
}

func defaultPolicy(t *testing.T) plan.Policy {
	t.Helper()
	compiled, faults := compiler.Compile("../../examples/demo/plan.hcl", compiler.Options{})
	if compiled == nil {
		t.Fatal(faults[0].Message)
	}
	return compiled.Plan.Policy
}

// crossCheck returns the kinds that the protocol is of.
func crossCheck(t *testing.T, seed uint64, policy plan.Policy, file string) (kinds []string) {
	t.Helper()
	p := generate(seed, policy)
	if err := os.WriteFile(file, plan.Canonical(p), 0o600); err != nil {
		t.Fatal(err)
	}
	faults := compiler.Check([]string{file}, nil, nil).Errors()
	runs := explore(p, mostStates)
	wrong := func(format string, args ...any) {
		t.Errorf("seed %d: %s\n%s", seed, fmt.Sprintf(format, args...), plan.Canonical(p.Protocol))
	}
	if len(runs.unsafe) > 0 && len(faults) == 0 {
		wrong("it passes, and has runs with %v", runs.unsafe)
	}
	if len(p.Policy.Grants) == len(policy.Grants) {
		compareAnalysis(p, runs, wrong)
	}
	if !runs.whole {
		return []string{"too large"}
	}

	justified := len(runs.unsafe) > 0 || runs.hasDeadEnd(p)
	for _, fault := range faults {
		switch kinds = append(kinds, string(fault.Code)); fault.Code {
		case lang.UnverifiedSuccess, lang.StaleEvidence, lang.UnsatisfiableCondition, lang.UnreachablePhase:
		case lang.SelfApproval:
			justified = justified || runs.hasIdleReview(p)
		case lang.UngrantedRight:
			justified = true
		default:
			wrong("%s: %s", fault.Code, fault.Message)
		}
	}
	kinds = slices.Compact(kinds)
	switch {
	case justified && len(faults) == 0:
		return []string{"dead end, passed"}
	case justified:
		return kinds
	case len(faults) > 0:
		t.Logf("seed %d is safe, and refused: %s\n%s", seed, faults[0].Message, plan.Canonical(p.Protocol))
		return []string{"safe", "safe, refused"}
	case slices.ContainsFunc(slices.Collect(p.Protocol.Walk()), func(s *plan.Step) bool { return s.Phase != nil && s.Phase.Writes }):
		return []string{"safe", "safe, writes"}
	}
	return []string{"safe"}
}

// compareAnalysis looks behind the rules, where one fault does not hide another.
// The analysis may allow more than the engine does, and never less.
func compareAnalysis(p *plan.Plan, runs findings, wrong func(string, ...any)) {
	setting := flow.Setting{Slots: map[string]int{}}
	for role, slots := range p.Roles {
		setting.Slots[role] = len(slots)
	}
	judged := flow.Analyse(&p.Protocol, setting, func(a *flow.Analysis) {
		unverified, _ := a.Unverified()
		stale, _ := a.Stale()
		for fault, run := range map[string]flow.Run{"unverified-success": unverified, "stale-evidence": stale} {
			shown := len(slices.DeleteFunc(run, func(m flow.Move) bool { return m.Event != flow.Ran && m.Event != flow.Resumed }))
			if least, found := runs.unsafe[fault]; found && (shown == 0 || shown > least) {
				wrong("the engine has a run of %d phases with %s, and the analysis shows %d", least, fault, shown)
			}
		}
		for _, c := range a.Checks() {
			if runs.passed[place{c.Step.Name, evidence.Gate(c.Attribute)}] && !a.CanHold(c, c.Condition) {
				wrong("the %s of %q holds in a run", c.Attribute, c.Step.Name)
			}
		}
		for _, stretch := range a.Unreached() {
			for _, phase := range stretch.Phases {
				if runs.entered[phase.Name] {
					wrong("a run reaches %q", phase.Name)
				}
			}
		}
		if runs.fewestTurns > 0 && a.FewestTurns() > runs.fewestTurns {
			wrong("a run completes in %d turns, not %d", runs.fewestTurns, a.FewestTurns())
		}
	})
	if !judged {
		wrong("it is too intricate")
	}
}

// hasDeadEnd reports whether a condition that must hold never does, or a phase is never reached.
func (f findings) hasDeadEnd(p *plan.Plan) bool {
	for at := range f.tested {
		if !f.passed[at] && at.gate != evidence.When && at.gate != evidence.StopWhen {
			return true
		}
	}
	var unreached func(steps []*plan.Step) bool
	unreached = func(steps []*plan.Step) bool {
		return slices.ContainsFunc(steps, func(s *plan.Step) bool {
			return s.Phase != nil && !f.entered[s.Name] || (s.Each == nil || len(s.Each.Items) > 0) && unreached(s.Children())
		})
	}
	return unreached(p.Protocol.Steps)
}

// hasIdleReview reports whether some reviewer_green is tested, and no verdict ever counts for it.
func (f findings) hasIdleReview(p *plan.Plan) (found bool) {
	flow.Analyse(&p.Protocol, flow.Setting{}, func(a *flow.Analysis) {
		for _, c := range a.Checks() {
			for t := range c.Condition.Tests() {
				at := place{c.Step.Name, evidence.Gate(c.Attribute)}
				found = found || t.Is == plan.ReviewerGreen && f.tested[at] && !slices.Contains(f.trusted[at], t.Role)
			}
		}
	})
	return found
}

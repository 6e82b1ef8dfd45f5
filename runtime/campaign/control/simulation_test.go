package control

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"bclaw/compiler/plan"
)

var campaigns = flag.Int("campaigns", 1000, "simulated campaigns in each cell; docs/selection.md has the figures for 20000")

// A model draws the result of a run on a task that the baseline passes with the given chance.
type model func(random *rand.Rand, r run, chance float64, o *Observation)

// shifted gives the candidate another chance than the baseline.
func shifted(candidate func(r run, chance float64) float64) model {
	return func(random *rand.Rand, r run, chance float64, o *Observation) {
		if r.candidate {
			chance = candidate(r, chance)
		}
		o.Result = result(random.Float64() < chance)
	}
}

// memorising passes every exploration task, so that the held-out test is on its own.
func memorising(heldOut func(chance float64) float64) model {
	return shifted(func(r run, chance float64) float64 {
		if r.heldOut {
			return heldOut(chance)
		}
		return 1
	})
}

var (
	noGain    = shifted(func(_ run, chance float64) float64 { return chance })
	memoriser = memorising(func(chance float64) float64 { return chance })
)

// timingOut is no better, but where it would fail a hard task it gives no verdict.
func timingOut(random *rand.Rand, r run, chance float64, o *Observation) {
	if noGain(random, r, chance, o); r.candidate && chance < 0.4 && o.Result == Failed {
		o.Result = Unknown
	}
}

// spending adds log-normal tokens, of which the candidate uses a share.
func spending(passing model, share float64) model {
	return func(random *rand.Rand, r run, chance float64, o *Observation) {
		passing(random, r, chance, o)
		tokens := 500 * math.Exp(random.NormFloat64()/2)
		if r.candidate {
			tokens *= share
		}
		o.Usage.Tokens = new(int64(tokens))
	}
}

func searching(candidates int) func(*plan.Campaign) {
	return func(form *plan.Campaign) {
		form.Ceilings.Candidates, form.Ceilings.Iterations = candidates, (candidates+9)/10
	}
}

func savingTokens(form *plan.Campaign) {
	form.Selection.Metric, form.Selection.Guards = plan.MetricTokens, []plan.Guard{{Metric: plan.MetricPassRate, Margin: 0.2}}
}

// simulate returns how often the controller accepts, and how often the best
// mean of the same candidates, over the runs with a verdict, is above one baseline's.
func simulate(t *testing.T, form *plan.Campaign, low, high float64, draw model) (accepted, bestMean float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range *campaigns {
		chances := map[bool][]float64{}
		for range len(form.Exploration.Tasks) {
			for _, heldOut := range []bool{false, true} {
				chances[heldOut] = append(chances[heldOut], low+(high-low)*random.Float64())
			}
		}
		// Index 0 is the first experiment's baseline.
		counts := make([][Failed + 1]float64, form.Ceilings.Candidates+1)
		w := (&world{observe: func(r run, o *Observation) {
			switch draw(random, r, chances[r.heldOut][r.task], o); {
			case r.heldOut:
			case r.candidate:
				counts[r.trial][o.Result]++
			case r.trial == 1:
				counts[0][o.Result]++
			}
		}}).play(t, form)
		if w.Ending.Outcome == Accepted {
			accepted++
		}
		mean := func(i int) float64 { return counts[i][Passed] / (counts[i][Passed] + counts[i][Failed]) }
		for _, trial := range w.Trials {
			if mean(trial.Number) > mean(0) {
				bestMean++
				break
			}
		}
	}
	n := float64(*campaigns)
	t.Logf("accepted %.2f%%, best mean %.1f%%, of %d", 100*accepted/n, 100*bestMean/n, *campaigns)
	return accepted / n, bestMean / n
}

func roomy(form *plan.Campaign) { form.Ceilings.Wall *= 100 }

func TestFalseAcceptance(t *testing.T) {
	for _, cell := range []struct {
		name       string
		candidates int
		draw       model
	}{
		{"1 useless", 1, noGain}, {"10 useless", 10, noGain}, {"100 useless", 100, noGain},
		{"memoriser", 10, memoriser}, {"times out on hard tasks", 10, timingOut},
	} {
		t.Run(cell.name, func(t *testing.T) {
			form := newForm(roomy, searching(cell.candidates))
			accepted, bestMean := simulate(t, form, 0, 0.8, cell.draw)
			if accepted > form.Selection.Alpha {
				t.Errorf("false acceptance is %.4f, above alpha", accepted)
			}
			if bestMean <= form.Selection.Alpha {
				t.Errorf("even the best mean passes, with %.4f, so this cell tests nothing", bestMean)
			}
		})
	}
}

func TestFalseAcceptanceOfSavings(t *testing.T) {
	for name, draw := range map[string]model{
		"10 useless":                       spending(noGain, 1),
		"cheaper, and worse by the margin": spending(memorising(func(chance float64) float64 { return chance - 0.2 }), 0.5),
	} {
		t.Run(name, func(t *testing.T) {
			form := newForm(roomy, searching(10), savingTokens)
			// This rate is close to alpha, so the sample's own error has to be allowed for.
			alpha := form.Selection.Alpha
			if accepted, _ := simulate(t, form, 0.2, 1, draw); accepted > alpha+3*math.Sqrt(alpha/float64(*campaigns)) {
				t.Errorf("false acceptance is %.4f, above alpha", accepted)
			}
		})
	}
}

func gaining(gain float64) model {
	return shifted(func(r run, chance float64) float64 {
		if r.trial == 1 {
			return chance + gain
		}
		return chance
	})
}

func TestTrueGainIsFound(t *testing.T) {
	if accepted, _ := simulate(t, newForm(searching(1)), 0, 0.8, gaining(0.2)); accepted < 0.5 {
		t.Errorf("a gain of 0.2 is found in %.3f of campaigns", accepted)
	}
}

// Luck can carry a rival past the true gain, which costs power and not validity.
func TestTrueGainAmongRivals(t *testing.T) {
	if accepted, _ := simulate(t, newForm(searching(10)), 0, 0.8, gaining(0.2)); accepted < 0.35 {
		t.Errorf("a gain of 0.2 among 9 useless candidates is found in %.3f of campaigns", accepted)
	}
}

// The noisiest tasks are those on which the two arms lie either side of one half.
func TestDetectableGainIsFound(t *testing.T) {
	form := newForm(searching(1))
	for _, power := range []float64{0.5, 0.8} {
		gain, _ := Detectable(form, power)
		t.Logf("gain %.3f, for a power of %g", gain, power)
		if accepted, _ := simulate(t, form, 0.5-gain/2, 0.5-gain/2, gaining(gain)); accepted < power-0.03 || accepted > power+0.1 {
			t.Errorf("a gain of %.3f is found in %.3f of campaigns, not %g", gain, accepted, power)
		}
	}
}

// A mean effect of zero is not enough for the sign-flip test. The manual states this limit, and must go if it does.
func TestSkewedEffectsPassAlpha(t *testing.T) {
	// Four tasks in five gain 0.2, and the fifth loses 0.8. The baseline's chance is all but 0.8, and its last digits pick the fifth.
	const width = 1e-6
	skewed := memorising(func(chance float64) float64 {
		if chance < 0.8+width/5 {
			return 0
		}
		return 1
	})
	few := newForm(searching(1), func(form *plan.Campaign) { form.HeldOut, form.Selection.Alpha = tasks("unseen", 10), 0.05 })
	if accepted, _ := simulate(t, few, 0.8, 0.8+width, skewed); accepted <= 0.05 || accepted > 0.1 {
		t.Errorf("with 10 tasks, false acceptance is %.4f for a nominal 0.05", accepted)
	}
	if accepted, _ := simulate(t, newForm(searching(1)), 0.8, 0.8+width, skewed); accepted > 0.05 {
		t.Errorf("with 20 tasks, false acceptance is %.4f for a nominal 0.025", accepted)
	}
}

// A saving that ruins a few tasks leaves most differences at zero, which a sign-flip test takes for proof.
func TestAGuardSeesRareLosses(t *testing.T) {
	// The baseline all but always passes, and the last digits of its chance pick the fifth of the tasks that are ruined.
	const width = 1e-6
	ruinous := spending(memorising(func(chance float64) float64 {
		if chance < 1-width*4/5 {
			return 0
		}
		return 1
	}), 0.5)
	form := newForm(searching(1), savingTokens)
	if accepted, _ := simulate(t, form, 1-width, 1, ruinous); accepted > form.Selection.Alpha {
		t.Errorf("a loss of the whole margin is accepted in %.4f of campaigns", accepted)
	}
}

func TestTrueSavingIsFound(t *testing.T) {
	if accepted, _ := simulate(t, newForm(searching(1), savingTokens), 0.2, 1, spending(noGain, 0.5)); accepted < 0.5 {
		t.Errorf("half the tokens at the same pass rate are accepted in %.3f of campaigns", accepted)
	}
}

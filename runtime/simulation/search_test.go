package simulation

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// tally counts schedules, so that a search can show that it reached what it was meant to.
type tally struct {
	schedules, signed, ops int
	strikes                map[blow]int
	endings                map[string]int
}

func newTally(t *testing.T) *tally {
	c := &tally{strikes: map[blow]int{}, endings: map[string]int{}}
	t.Cleanup(func() {
		t.Logf("%d schedules (%d with Ed25519 throughout), %d operations\nstrikes: %v\nendings: %v", c.schedules, c.signed, c.ops, c.strikes, c.endings)
	})
	return c
}

func (c *tally) play(t *testing.T, s schedule, calm outcome) outcome {
	t.Helper()
	out := play(t, s, calm.ending, nil)
	if len(out.struck) == 0 {
		t.Fatalf("%s never struck, so one seed gave two runs", s)
	}
	for _, k := range s.strikes[:len(out.struck)] {
		c.strikes[k.blow]++
	}
	status, _, _ := strings.Cut(out.ending, " ")
	c.endings[cmp.Or(status, "no loop")]++
	c.schedules, c.ops = c.schedules+1, c.ops+len(out.trace)
	if out.signed {
		c.signed++
	}
	return out
}

// deeds is empty for a script, which has its own idea of who does what.
func (s schedule) deeds() []blow {
	if scenarios()[s.scenario].script != nil {
		return nil
	}
	return deeds
}

// sweep returns each fault at each operation that it fits, and a person's deed at each change. Most
// schedules go on with up to three more strikes, which fall in the recovery from the one before.
func sweep(base schedule, trace []op) (all []schedule) {
	dice, deeds := rand.New(rand.NewPCG(base.seed, 2)), base.deeds()
	sequels := slices.Concat(faults, []blow{kill, kill, power, power, power, power}, deeds)
	for _, first := range everyOp(trace) {
		blows := faults
		switch {
		case deeds == nil:
		case slices.Contains([]string{"prepare", "spawn", "reap"}, first.at.verb):
			// Here a person races with a turn.
			blows = slices.Concat(faults, deeds, []blow{takeover, takeover})
		default:
			blows = append(slices.Clip(faults), deeds[dice.IntN(len(deeds))])
		}
		for _, first.blow = range blows {
			if !first.blow.fits(first.at) {
				continue
			}
			s := base.with(first)
			for range dice.IntN(4) {
				next := strike{sequels[dice.IntN(len(sequels))], anyChange, 1 + dice.IntN(30)}
				switch next.blow {
				case eio:
					next.at = anyOp
				case drop, forget:
					next.at, next.nth = op{"sync", "journal"}, 1+dice.IntN(3)
				default:
				}
				s = s.with(next)
			}
			all = append(all, s)
		}
	}
	return all
}

// eachScenario gives every scenario seeds of its own.
func eachScenario(t *testing.T, names []string, search func(*testing.T, schedule)) {
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { search(t, schedule{scenario: name, seed: *firstSeed*10_000 + 101*uint64(i)}) })
		})
	}
}

func allScenarios() []string { return slices.Sorted(maps.Keys(scenarios())) }

// shortest returns the completed run with the fewest operations, of some seeds from base on that have cheap seals if any can.
func shortest(t *testing.T, base schedule, seeds int) (best schedule, calm outcome) {
	for range seeds {
		if base.seed++; base.seed%signedEvery == 0 {
			base.seed++
		}
		out := play(t, base, "", nil)
		if completed := out.ending == "" || strings.HasPrefix(out.ending, "completed"); completed && (calm.trace == nil || len(out.trace) < len(calm.trace)) {
			best, calm = base, out
		}
	}
	if calm.trace == nil {
		t.Fatal("no run completes")
	}
	return best, calm
}

// TestSample takes a few schedules from the sweeps of many seeds, and so meets every kind of agent.
func TestSample(t *testing.T) {
	c, seeds := newTally(t), 6
	if *long {
		seeds = 32
	}
	eachScenario(t, allScenarios(), func(t *testing.T, base schedule) {
		for range seeds {
			base.seed++
			calm, dice := play(t, base, "", nil), rand.New(rand.NewPCG(base.seed, 3))
			all := sweep(base, calm.trace)
			for _, i := range dice.Perm(len(all))[:4] {
				c.play(t, all[i], calm)
			}
		}
	})
	whole := c.schedules == 4*seeds*len(scenarios())
	if whole && (len(c.strikes) < len(faults)+len(deeds) || c.endings["completed"]*c.endings["blocked"]*c.endings["cancelled"]*c.signed == 0) {
		t.Error("some kind of strike, ending or seal never came up")
	}
}

// TestEveryOperation sweeps a scenario's first run, and then each that enters a phase which no swept run has.
func TestEveryOperation(t *testing.T) {
	if !*long {
		t.Skip("run it with -long")
	}
	c := newTally(t)
	eachScenario(t, allScenarios(), func(t *testing.T, base schedule) {
		unswept := scenarios()[base.scenario].phases()
		for n := 0; n == 0 || len(unswept) > 0; n++ {
			if base.seed++; n == 100 {
				t.Fatalf("no run enters the phases %q", unswept)
			}
			calm, before := play(t, base, "", nil), len(unswept)
			unswept = slices.DeleteFunc(unswept, func(phase string) bool { return slices.Contains(calm.phases, phase) })
			if n > 0 && len(unswept) == before {
				continue
			}
			for _, s := range sweep(base, calm.trace) {
				c.play(t, s, calm)
			}
		}
	})
}

// phases is empty for a script, whose protocol has a scenario of its own.
func (sc *scenario) phases() (names []string) {
	for _, frozen := range sc.plans {
		for step := range frozen.Protocol.Walk() {
			if step.Phase != nil && sc.script == nil {
				names = append(names, step.Name)
			}
		}
	}
	return names
}

// window is how many changes after a strike count as the recovery from it.
const window = 24

// TestEveryPair follows each crash or deed with a kill, and with a power loss, at each change of the recovery.
// What a kill leaves unsynced matters only if the power goes too, so a second kill is followed by that.
func TestEveryPair(t *testing.T) {
	if !*long {
		t.Skip("run it with -long")
	}
	c := newTally(t)
	eachScenario(t, []string{"implementation", "ship", "first", "review-only", "deploy", "signoff", "pass-over"}, func(t *testing.T, base schedule) {
		base, calm := shortest(t, base, 40)
		dice := rand.New(rand.NewPCG(base.seed, 4))
		for _, first := range everyOp(calm.trace) {
			blows := []blow{kill, power, forget}
			if deeds := base.deeds(); deeds != nil {
				blows = append(blows, deeds[dice.IntN(len(deeds))])
			}
			for _, first.blow = range blows {
				if !first.blow.fits(first.at) {
					continue
				}
				out := c.play(t, base.with(first), calm)
				changes := slices.DeleteFunc(out.trace[out.struck[0]:], func(o op) bool { return !o.changes() })
				for n := range min(window, len(changes)) {
					c.play(t, base.with(first, strike{power, anyChange, n + 1}), calm)
					c.play(t, base.with(first, strike{kill, anyChange, n + 1}, strike{power, anyChange, 1 + dice.IntN(window)}), calm)
				}
			}
		}
	})
}

// Package worst bounds what a loop can spend. Cycles nest, so the figures have no fixed width.
package worst

import (
	"math/big"
	"time"

	"bclaw/compiler/plan"
)

// Case bounds each run that is resumed only to decide an ask phase: any other resume grants fresh attempts.
// It takes no condition into account, so it is reached where every step can run and every cycle can use its cap.
type Case struct {
	// Turns counts launches of agents, failed and cancelled ones included.
	Turns *big.Int
	// Time is in nanoseconds, with each turn and command running to its timeout.
	Time *big.Int
}

// Bounds holds the worst cases of a loop, before its budget.
type Bounds struct {
	Case
	// Steps holds that of one run of each step.
	Steps map[*plan.Step]Case
	// PerResume is the most turns that one resume adds.
	PerResume *big.Int
}

// Of works out a loop's bounds.
func Of(p *plan.Plan) *Bounds {
	b := &Bounds{Steps: map[*plan.Step]Case{}, PerResume: new(big.Int)}
	b.Case = b.sequence(p, p.Protocol.Steps)
	return b
}

// MaxTurns also takes the budget into account, which holds across resumes.
func (b *Bounds) MaxTurns(budget plan.Budget) *big.Int {
	if limit := number(budget.Turns); budget.Turns > 0 && limit.Cmp(b.Turns) < 0 {
		return limit
	}
	return b.Turns
}

func (b *Bounds) sequence(p *plan.Plan, steps []*plan.Step) Case {
	total := Case{new(big.Int), new(big.Int)}
	for _, step := range steps {
		c := b.step(p, step)
		b.Steps[step] = c
		total.Turns.Add(total.Turns, c.Turns)
		total.Time.Add(total.Time, c.Time)
	}
	return total
}

func (b *Bounds) step(p *plan.Plan, step *plan.Step) Case {
	rounds := 1
	switch {
	case step.Cycle != nil:
		rounds = step.Cycle.MaxIterations
	case step.Each != nil:
		rounds = len(step.Each.Items)
	case step.Use != nil:
	case step.Phase.Work != nil:
		c := turns(step.Phase, len(p.Roles[step.Phase.Work.Role]))
		if c.Turns.Cmp(b.PerResume) > 0 {
			b.PerResume = c.Turns
		}
		return c
	default:
		return commands(p, step.Phase)
	}
	once := b.sequence(p, step.Children())
	return Case{times(once.Turns, number(rounds)), times(once.Time, number(rounds))}
}

func turns(phase *plan.Phase, slots int) Case {
	work := phase.Work
	s, attempts := number(slots), number(work.Attempts)
	spent := times(s, attempts)
	c := Case{Turns: spent, Time: times(attempts, number(work.Timeout))}

	sendsBack := (phase.Gate != nil || phase.Produces != "") && phase.Produces != plan.TypeVerdict && work.Effects != plan.EffectsExternal
	if sendsBack && work.AdvanceWhen == plan.AdvanceAny {
		// The first slot to settle cancels the others, which costs them no attempt, and a shut gate launches
		// all that have one left. So at worst each of the S(A-1) attempts that are not a slot's last costs S
		// launches, and the last ones cost S, S-1, … 1.
		last := times(s, number(slots+1))
		c.Turns = times(s, s, number(work.Attempts-1))
		c.Turns.Add(c.Turns, last.Rsh(last, 1))
	}
	// Slots overlap, unless one waits for the gate's word on another, or runs alone after a conflict.
	if sendsBack || phase.Writes {
		c.Time = times(spent, number(work.Timeout))
	}
	return c
}

func commands(p *plan.Plan, phase *plan.Phase) Case {
	c := Case{new(big.Int), new(big.Int)}
	for _, name := range phase.Run {
		for _, bound := range p.Bindings[name] {
			c.Time.Add(c.Time, number(p.Commands[bound].Timeout))
		}
	}
	return c
}

// Seconds rounds the time up.
func (c Case) Seconds() *big.Int {
	seconds := new(big.Int).Add(c.Time, number(time.Second-1))
	return seconds.Quo(seconds, number(time.Second))
}

func number[N ~int | ~int64](n N) *big.Int { return big.NewInt(int64(n)) }

func times(factors ...*big.Int) *big.Int {
	product := number(1)
	for _, factor := range factors {
		product.Mul(product, factor)
	}
	return product
}

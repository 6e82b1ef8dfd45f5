package engine

import (
	"fmt"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
)

// Spend totals every launch of a loop, failed ones included.
type Spend struct {
	Turns int `json:"turns"`
	// Wall leaves out pauses.
	Wall   plan.Duration `json:"wall"`
	Tokens Meter         `json:"tokens"`
	Cost   Meter         `json:"cost_usd"`
}

// Meter adds up a figure that a launch may fail to report.
type Meter struct {
	Reported float64 `json:"reported"`
	// Silent launches settled without the figure; Lost ones failed without it.
	Silent  int `json:"settled_unreported,omitzero"`
	Lost    int `json:"failed_unreported,omitzero"`
	dearest float64
}

func (s *Spend) add(usage attempt.Usage, settled bool) {
	s.Turns++
	var tokens *float64
	for _, count := range []*int64{usage.InputTokens, usage.OutputTokens} {
		if count != nil && tokens == nil {
			tokens = new(float64(*count))
		} else if count != nil {
			*tokens += float64(*count)
		}
	}
	s.Tokens.add(tokens, settled)
	s.Cost.add(usage.CostUSD, settled)
}

func (m *Meter) add(figure *float64, settled bool) {
	switch {
	case figure != nil:
		m.Reported += *figure
		m.dearest = max(m.dearest, *figure)
	case settled:
		m.Silent++
	default:
		m.Lost++
	}
}

// Charged is what counts against a limit. An unreported launch is charged as
// much as the dearest reported one. With none to go by, an agent that settles
// without reporting cannot be held to the limit and is charged all of it, and a
// failed launch is charged a quarter.
func (m Meter) Charged(limit float64) float64 {
	if m.dearest > 0 {
		return m.Reported + float64(m.Silent+m.Lost)*m.dearest
	}
	return (float64(m.Silent) + float64(m.Lost)/4) * limit
}

func (m Meter) exceeds(name string, limit float64) string {
	// Sums of decimal fractions fall a hair short: ten dimes are a dollar.
	if limit == 0 || m.Charged(limit) < limit*(1-1e-9) {
		return ""
	}
	spent := fmt.Sprintf("the budget of %s = %.10g is spent: %.10g reported", name, limit, m.Reported)
	if unreported := m.Silent + m.Lost; unreported > 0 {
		spent += fmt.Sprintf(", and %d of the launches reported nothing, which does not count as zero", unreported)
	}
	return spent
}

// Dollars returns what is left of a cost budget, or 0 if there is none.
func (s *Spend) Dollars(budget plan.Budget) float64 {
	return max(0, budget.CostUSD-s.Cost.Charged(budget.CostUSD))
}

// exceeds says which limit forbids one more launch beside those running, or "".
func (s *Spend) exceeds(budget plan.Budget, running int) string {
	if budget.Turns > 0 && s.Turns+running >= budget.Turns {
		return fmt.Sprintf("the budget of turns = %d is spent", budget.Turns)
	}
	if budget.Wall > 0 && s.Wall >= budget.Wall {
		return fmt.Sprintf("the budget of wall = %q is spent", budget.Wall)
	}
	if spent := s.Tokens.exceeds("tokens", float64(budget.Tokens)); spent != "" {
		return spent
	}
	return s.Cost.exceeds("cost_usd", budget.CostUSD)
}

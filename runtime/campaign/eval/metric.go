package eval

// A metric reads one figure from an eligible observation.
type metric struct {
	id, semantics string
	currency      *string
	// read returns why there is no figure, or "".
	read func(*Observation) (float64, Reason)
}

func count(figure *int64, absent Reason) (float64, Reason) {
	if figure == nil {
		return 0, absent
	}
	return float64(*figure), ""
}

// metrics has three that every report gives, and then the cost in each currency that was reported.
func (r *run) metrics() []metric {
	semantics := r.exp.Adapter.TurnSemantics.ID
	all := []metric{
		{"turns", semantics, nil, func(o *Observation) (float64, Reason) {
			switch turns := o.Result.Turns; {
			case turns == nil:
				return 0, "turns_missing"
			case turns.Semantics != semantics:
				return 0, "turn_semantics_mismatch"
			default:
				return float64(turns.Value), ""
			}
		}},
		{"total_tokens", "reported-total-tokens", nil, func(o *Observation) (float64, Reason) {
			return count(o.Result.Usage.Total, "total_tokens_missing")
		}},
		{PassRate, "verified-pass-rate", nil, func(o *Observation) (float64, Reason) {
			switch o.Verdict {
			case Passed:
				return 1, ""
			case Failed:
				return 0, ""
			default:
				return 0, o.Reason
			}
		}},
	}
	var currencies []string
	for _, o := range r.seen {
		if o != nil && o.Cost() != nil {
			currencies = append(currencies, o.Cost().Currency)
		}
	}
	currencies = sortedSet(currencies)
	for _, currency := range currencies[:min(len(currencies), maxCurrencies)] {
		all = append(all, metric{"cost", "reported-cost", &currency, func(o *Observation) (float64, Reason) {
			switch cost := o.Cost(); {
			case cost == nil:
				return 0, "cost_missing"
			case cost.Currency != currency:
				return 0, "cost_currency_mismatch"
			default:
				return cost.Amount, ""
			}
		}})
	}
	return all
}

// PassRate is the id of the metric that the verifier decides.
const PassRate = "pass_rate"

// maxCurrencies keeps a faulty adapter from asking for thousands of bootstraps.
const maxCurrencies = 16

// of returns an observation's figure, or why there is none. The observation is nil if it has not been made.
func (m metric) of(o *Observation) (float64, Reason) {
	switch {
	case o == nil:
		return 0, "not_executed"
	case !o.Eligible():
		return 0, o.ineligible()
	case o.Terminal != Completed && o.Terminal != VerifierFailed:
		// What it spent before it broke off is not what the task takes.
		return 0, o.Reason
	}
	return m.read(o)
}

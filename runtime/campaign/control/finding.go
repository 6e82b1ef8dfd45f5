package control

import (
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/stats"
)

// Verdict is what one experiment says of a candidate.
type Verdict string

// The verdicts.
const (
	// Better passed the test and every guard, with the worst values in place of the missing ones.
	Better Verdict = "better"
	// NotBetter did not pass, even on the complete pairs.
	NotBetter Verdict = "not_better"
	// Undecided would pass but for missing pairs, an unproven guard or the evidence's scope.
	Undecided Verdict = "undecided"
	// Ineligible has too few complete pairs to say anything.
	Ineligible Verdict = "ineligible"
	// Worse is shown to lose on the metric, or by more than a guard's margin.
	Worse Verdict = "worse"
	// Unsafe broke a rule that no gain makes up for.
	Unsafe Verdict = "unsafe"
)

// Finding is all that is kept of an experiment.
type Finding struct {
	Verdict Verdict            `json:"verdict"`
	Reason  string             `json:"reason"`
	Report  plan.Digest        `json:"report"`
	Scope   plan.EvidenceScope `json:"evidence_scope"`
	Level   float64            `json:"level"`
	Primary Measure            `json:"primary"`
	// Guards follows the form's.
	Guards []Measure `json:"guards,omitempty"`
	// Tasks follows the task set.
	Tasks []Tally `json:"tasks"`
	Spend Spend   `json:"spend"`
}

// Tally counts one task's passes in each arm, and the runs of either arm with no verdict.
type Tally struct {
	Task      string `json:"task"`
	Baseline  int    `json:"baseline"`
	Candidate int    `json:"candidate"`
	Unknown   int    `json:"unknown,omitzero"`
}

// Measure compares the arms on one metric. Above zero is better: a difference
// of pass rates, or the logarithm of the baseline's use over the candidate's.
type Measure struct {
	Metric plan.Metric `json:"metric"`
	// Pairs counts the complete pairs of runs, and Missing the rest.
	Pairs   int `json:"pairs"`
	Missing int `json:"missing"`
	// Gains has a difference for each task with a complete pair. Estimate is their mean.
	Gains    []float64 `json:"gains"`
	Estimate float64   `json:"estimate"`
	// Worst is the mean over all tasks with the worst values filled in, and P is the p-value of those.
	Worst float64 `json:"worst"`
	P     float64 `json:"p"`
}

// Interval returns the 95% interval of Estimate, always the same one. There is none for fewer than two tasks.
func (m Measure) Interval() (stats.Interval, bool) { return stats.Bootstrap(m.Gains, string(m.Metric)) }

package plan

// Selection is the rule by which a candidate wins, fixed before anything is measured.
type Selection struct {
	Metric    Metric `json:"metric"`
	Direction Stance `json:"direction"`
	// MinGain is the least estimate that counts: a difference of pass rates, or the share of the baseline's use that is saved.
	MinGain float64 `json:"min_gain"`
	// MinPairs is the fewest complete pairs of runs from which anything is concluded.
	MinPairs int `json:"min_pairs"`
	// Screen is the level at which exploration nominates, and Alpha that of the one held-out test.
	Screen float64 `json:"screen"`
	Alpha  float64 `json:"alpha"`
	// AlphaBudget is what all campaigns together may spend on any one held-out task.
	AlphaBudget float64 `json:"alpha_budget"`
	// Clip bounds a task's ratio of tokens, cost or time, either way. It is zero if no ratio is tested.
	Clip     float64       `json:"clip,omitzero"`
	Guards   []Guard       `json:"guards"`
	Evidence EvidenceScope `json:"evidence"`
}

// Guard requires evidence that a metric is no worse than the baseline's by Margin:
// a difference of pass rates, or a share more than the baseline uses.
type Guard struct {
	Metric Metric  `json:"metric"`
	Margin float64 `json:"margin"`
}

// Metric names what is measured.
type Metric string

// The metrics. All but the pass rate are compared as ratios, and less is better.
const (
	MetricPassRate Metric = "pass_rate"
	MetricTokens   Metric = "tokens"
	MetricCost     Metric = "cost"
	MetricTime     Metric = "time"
)

// EvidenceScope says what a measurement can support.
type EvidenceScope string

// The scopes. Offline evidence shows that the machinery works, and nothing about an agent.
const (
	ScopeOffline EvidenceScope = "offline-framework"
	ScopeLive    EvidenceScope = "live-evaluation"
)

// Stance is a word by which a form states a policy. The schema lists those of each attribute.
type Stance string

// The stances that differ in effect from another of the same attribute.
const (
	// WritesConfined refuses to run a program whose writes the kernel cannot confine.
	WritesConfined Stance = "confined"
	// WritesUnconfined runs it all the same.
	WritesUnconfined Stance = "unconfined"
)

package eval

import (
	"slices"
	"strings"

	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/campaign/stats"
)

// EnoughTasks is the fewest pairs at which an interval can be conclusive.
const EnoughTasks = 20

// Aggregate compares one metric between conditions. The task is its unit.
type Aggregate struct {
	Comparison Comparison `json:"comparison_id"`
	Metric     string     `json:"metric_id"`
	Direction  string     `json:"direction"`
	Semantics  string     `json:"semantics"`
	Currency   *string    `json:"currency"`
	Estimate   *float64   `json:"estimate"`
	WithinArm  struct {
		Baseline  *float64 `json:"baseline"`
		Treatment *float64 `json:"treatment"`
	} `json:"within_arm"`
	Endpoint    *float64    `json:"endpoint_delta"`
	Interaction *float64    `json:"difference_in_differences"`
	Uncertainty uncertainty `json:"uncertainty"`
	Warnings    []Warning   `json:"warnings"`
	Tasks       []string    `json:"valid_task_ids"`
	Pairs       int         `json:"valid_pair_count"`
	Levels      []Level     `json:"condition_levels"`
	Population  struct {
		population
		Paired    int `json:"paired"`
		WithNotes int `json:"note_eligible"`
	} `json:"population"`
	Missing Missing `json:"missing"`
}

// Level is a metric's mean in one condition.
type Level struct {
	Arm        wire.Arm   `json:"arm"`
	Pass       wire.Pass  `json:"pass"`
	Value      *float64   `json:"value"`
	Tasks      []string   `json:"valid_task_ids"`
	Count      int        `json:"valid_task_count"`
	Population population `json:"population"`
	Missing    Missing    `json:"missing"`
}

type population struct {
	Full     int `json:"full"`
	Executed int `json:"executed"`
	Eligible int `json:"eligible"`
}

// Missing counts what lacks a figure, and says why.
type Missing struct {
	Count   int      `json:"count"`
	Reasons []Reason `json:"reasons"`
}

func (m *Missing) add(count int, reasons ...Reason) {
	m.Count += count
	for _, reason := range reasons {
		if !slices.Contains(m.Reasons, reason) {
			m.Reasons = append(m.Reasons, reason)
		}
	}
}

type uncertainty struct {
	Algorithm  string          `json:"algorithm"`
	Version    int             `json:"version"`
	Seed       string          `json:"seed"`
	Stream     string          `json:"stream"`
	Iterations int             `json:"iterations"`
	Confidence float64         `json:"confidence"`
	Quantile   string          `json:"quantile"`
	Interval   *stats.Interval `json:"interval"`
	NullReason *Reason         `json:"null_reason"`
}

// Comparison names a contrast of conditions.
type Comparison string

// The comparisons.
const (
	BaselinePasses  Comparison = "memory-baseline"
	TreatmentPasses Comparison = "memory-treatment"
	Endpoints       Comparison = "endpoint-treatment-minus-baseline"
	Interaction     Comparison = "difference-in-differences"
)

type condition struct {
	arm  wire.Arm
	pass wire.Pass
}

// A term is a condition with its sign in a contrast.
type term struct {
	condition
	sign float64
}

type contrast struct {
	id        Comparison
	direction string
	terms     []term
}

func contrasts() []contrast {
	b1, b2 := condition{wire.Baseline, wire.Run1}, condition{wire.Baseline, wire.Run2}
	t1, t2 := condition{wire.Treatment, wire.Run1}, condition{wire.Treatment, wire.Run2}
	return []contrast{
		{BaselinePasses, "run2-minus-run1", []term{{b1, -1}, {b2, 1}}},
		{TreatmentPasses, "run2-minus-run1", []term{{t1, -1}, {t2, 1}}},
		{Endpoints, "treatment-run2-minus-baseline-run2", []term{{b2, -1}, {t2, 1}}},
		{Interaction, "treatment-run2-minus-run1-minus-baseline-run2-minus-run1", []term{{b1, 1}, {b2, -1}, {t1, -1}, {t2, 1}}},
	}
}

// A grid holds each condition's observations, by task and then by repetition.
type grid map[condition][]*Observation

func (r *run) aggregates() (all []Aggregate) {
	g, repetitions := grid{}, r.exp.Repetitions
	for i, s := range r.slots {
		c := condition{s.Arm, s.Pass}
		if g[c] == nil {
			g[c] = make([]*Observation, len(r.tasks)*repetitions)
		}
		g[c][s.task*repetitions+s.Repetition] = r.seen[i]
	}
	metrics := r.metrics()
	for _, c := range contrasts() {
		if !slices.ContainsFunc(c.terms, func(t term) bool { return g[t.condition] == nil }) {
			for _, m := range metrics {
				all = append(all, r.aggregate(g, c, m))
			}
		}
	}
	return all
}

// A sample has one value for each task that has any: the mean over the repetitions in which every term has a figure.
type sample struct {
	population
	tasks     []string
	values    []float64
	withNotes int
	// missing counts the tasks without a value. Its reasons also cover single repetitions that were left out.
	missing Missing
}

func (s *sample) mean() *float64 {
	if len(s.values) == 0 {
		return nil
	}
	return new(stats.Mean(s.values))
}

func (r *run) sample(g grid, terms []term, m metric) (s sample) {
	for t := range r.tasks {
		var values []float64
		executed, eligible, withNotes := 0, 0, 0
		for repetition := range r.exp.Repetitions {
			sum, whole, ran, fit, noted := 0.0, true, 1, 1, 1
			for _, term := range terms {
				o := g[term.condition][t*r.exp.Repetitions+repetition]
				figure, absent := m.of(o)
				if sum += term.sign * figure; absent != "" {
					whole = false
					s.missing.add(0, absent)
				}
				switch {
				case o == nil:
					ran, fit, noted = 0, 0, 0
				case !o.Eligible():
					fit, noted = 0, 0
				case o.Notes.Outcome != notesKept:
					noted = 0
				}
			}
			if executed, eligible, withNotes = executed|ran, eligible|fit, withNotes|noted; whole {
				values = append(values, sum)
			}
		}
		s.Full, s.Executed, s.Eligible, s.withNotes = s.Full+1, s.Executed+executed, s.Eligible+eligible, s.withNotes+withNotes
		if len(values) == 0 {
			s.missing.add(1)
		} else {
			s.tasks, s.values = append(s.tasks, r.tasks[t].ID), append(s.values, stats.Mean(values))
		}
	}
	return s
}

func (r *run) aggregate(g grid, c contrast, m metric) Aggregate {
	s := r.sample(g, c.terms, m)
	a := Aggregate{
		Comparison: c.id, Metric: m.id, Direction: c.direction, Semantics: m.semantics, Currency: m.currency,
		Estimate: s.mean(), Tasks: s.tasks, Pairs: len(s.tasks), Missing: s.missing,
		Uncertainty: uncertainty{
			Algorithm: "paired-bootstrap", Version: 1, Seed: r.Digest.Hex(), Stream: strings.Join([]string{r.Digest.Hex(), string(c.id), m.id}, "\x00"),
			Iterations: stats.Draws, Confidence: 0.95, Quantile: "percentile-nearest-rank-v1",
		},
	}
	a.Population.population, a.Population.Paired, a.Population.WithNotes = s.population, a.Pairs, s.withNotes
	*map[Comparison]**float64{
		BaselinePasses: &a.WithinArm.Baseline, TreatmentPasses: &a.WithinArm.Treatment, Endpoints: &a.Endpoint, Interaction: &a.Interaction,
	}[c.id] = a.Estimate
	for _, t := range c.terms {
		one := r.sample(g, []term{{t.condition, 1}}, m)
		slices.Sort(one.missing.Reasons)
		a.Levels = append(a.Levels, Level{t.arm, t.pass, one.mean(), one.tasks, len(one.tasks), one.population, one.missing})
	}
	interval, ok := stats.Bootstrap(s.values, a.Uncertainty.Stream)
	if ok {
		a.Uncertainty.Interval = &interval
	} else {
		a.Uncertainty.NullReason = new(Reason("insufficient_pairs"))
	}
	if a.Pairs < EnoughTasks {
		a.Warnings = append(a.Warnings, SmallSample)
	} else if interval.Low <= 0 && interval.High >= 0 {
		a.Warnings = append(a.Warnings, IncludesZero)
	}
	return a
}

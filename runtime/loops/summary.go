package loops

import (
	"time"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
)

// Outcome is what run and resume report of a loop.
type Outcome struct {
	ID string `json:"loop_id"`
	engine.Ending
	Branch     string      `json:"branch"`
	PlanDigest plan.Digest `json:"plan_digest"`
	Turns      int         `json:"turns"`
}

// Summary is a loop's line in a list.
type Summary struct {
	Outcome
	Name      string    `json:"name"`
	Protocol  string    `json:"protocol"`
	Goal      string    `json:"goal"`
	OpenedAt  time.Time `json:"opened_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Summary says where the loop stands.
func (l *Loop) Summary() Summary {
	ending := l.Ending
	if ending.Status == engine.Running && l.Driver() == nil {
		ending = engine.Ending{Status: engine.Paused, Reason: engine.Interrupted, Detail: "the process that drove it is gone"}
	}
	return Summary{
		Outcome: Outcome{l.Loop, ending, l.Branch, l.PlanDigest, l.Spend.Turns},
		Name:    l.Plan.Loop, Protocol: l.Plan.Protocol.Name, Goal: l.Plan.Goal, OpenedAt: l.OpenedAt, UpdatedAt: l.UpdatedAt,
	}
}

// head returns the cached summary of a closed loop, or nil.
func (l *Loop) head() *Summary {
	var summary Summary
	data, err := l.dir.Read(headFile)
	if err != nil || json.Unmarshal(data, &summary) != nil || !summary.Status.Closed() {
		return nil
	}
	return &summary
}

func (s *Store) summary(id string) (Summary, error) {
	l := s.loop(id)
	if head := l.head(); head != nil {
		return *head, nil
	}
	if err := l.load(); err != nil {
		return Summary{}, err
	}
	return l.Summary(), nil
}

// Gates returns the latest decision at each place where a condition was tested, in the order of first testing.
func (l *Loop) Gates() []evidence.Decision {
	type place struct {
		gate evidence.Gate
		step string
	}
	gates, index := []evidence.Decision{}, map[place]int{}
	for _, event := range l.Events {
		for _, decision := range event.Gates {
			at := place{decision.Gate, decision.Step}
			if i, seen := index[at]; seen {
				gates[i] = decision
			} else {
				index[at], gates = len(gates), append(gates, decision)
			}
		}
	}
	return gates
}

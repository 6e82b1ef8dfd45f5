package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// schedule names one run completely, so that it can be replayed:
//
//	ship/3/kill@syncdir.launch:2/power@any:5
//
// That is a scenario, a seed for its agents and its interleaving, and then the strikes.
type schedule struct {
	scenario string
	seed     uint64
	strikes  []strike
}

// strike is something that happens at the nth operation of a kind, counted from the strike before.
type strike struct {
	blow blow
	at   op
	nth  int
}

type blow string

// Faults. All but the first two leave the process running.
const (
	kill   blow = "kill"
	power  blow = "power"
	eio    blow = "eio"
	enospc blow = "enospc"
	// drop is a failed fsync whose data is gone at once.
	drop blow = "drop"
	// forget is one whose data can still be read, but counts as written and never will be, as on Linux.
	forget blow = "forget"
)

// What a person does beside whatever is running.
const (
	takeover blow = "takeover"
	pause    blow = "pause"
	drain    blow = "drain"
	cancel   blow = "cancel"
	decide   blow = "decide"
	resume   blow = "resume"
	adopt    blow = "adopt"
	signal   blow = "signal"
)

var (
	faults = []blow{kill, power, eio, enospc, drop, forget}
	deeds  = []blow{takeover, pause, drain, cancel, decide, resume, adopt, signal}
)

// op is a kind of operation: a verb, and the kind of thing that it is done to.
type op struct{ verb, what string }

// In a strike, these stand for every operation, and for every one that changes something.
var anyOp, anyChange = op{verb: "any"}, op{verb: "change"}

func (o op) changes() bool { return o.verb != "read" && o.verb != "close" }

func (o op) is(kind op) bool { return kind == o || kind == anyOp || kind == anyChange && o.changes() }

func (o op) String() string { return strings.TrimSuffix(o.verb+"."+o.what, ".") }

// fits reports whether a blow at that operation differs from one at the next.
func (b blow) fits(o op) bool {
	switch b {
	case eio:
		return o.verb != "start" && o.verb != "exit"
	case enospc:
		return o.verb == "write"
	case drop, forget:
		return o.verb == "sync"
	default:
		return o.changes()
	}
}

func (s schedule) with(strikes ...strike) schedule {
	s.strikes = slices.Concat(s.strikes, strikes)
	return s
}

func (s schedule) has(blows ...blow) bool {
	return slices.ContainsFunc(s.strikes, func(k strike) bool { return slices.Contains(blows, k.blow) })
}

func (s schedule) String() string {
	text := fmt.Appendf(nil, "%s/%d", s.scenario, s.seed)
	for _, k := range s.strikes {
		text = fmt.Appendf(text, "/%s@%s:%d", k.blow, k.at, k.nth)
	}
	return string(text)
}

func parseSchedule(text string) (s schedule, err error) {
	parts := strings.Split(text, "/")
	if len(parts) < 2 {
		return s, fmt.Errorf("%q is not SCENARIO/SEED/BLOW@OPERATION:N/…", text)
	}
	s.scenario = parts[0]
	if s.seed, err = strconv.ParseUint(parts[1], 10, 64); err != nil {
		return s, err
	}
	for _, part := range parts[2:] {
		var k strike
		var at string
		if _, err := fmt.Sscan(strings.NewReplacer("@", " ", ":", " ").Replace(part), &k.blow, &at, &k.nth); err != nil {
			return s, fmt.Errorf("%q is not BLOW@OPERATION:N: %w", part, err)
		}
		if !slices.Contains(slices.Concat(faults, deeds), k.blow) {
			return s, fmt.Errorf("%q is none of %v and %v", k.blow, faults, deeds)
		}
		k.at.verb, k.at.what, _ = strings.Cut(at, ".")
		s.strikes = append(s.strikes, k)
	}
	return s, nil
}

// everyOp returns a strike, with no blow yet, for each operation of a trace.
func everyOp(trace []op) []strike {
	strikes, seen := make([]strike, len(trace)), map[op]int{}
	for i, o := range trace {
		seen[o]++
		strikes[i] = strike{at: o, nth: seen[o]}
	}
	return strikes
}

package loops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/store"
)

// Wish is something that a person can ask of a loop while another process holds its journal.
type Wish string

// The wishes. All but Cancel lapse when the loop is next resumed.
const (
	Cancel Wish = "cancel"
	// Pause interrupts what is running, and Drain lets it finish first.
	Pause Wish = "pause"
	Drain Wish = "drain"
	// Release lets a phase with external effects run again after its gate stayed shut.
	Release Wish = "release"
)

// Request is the record of a wish.
type Request struct {
	At        time.Time          `json:"at"`
	Note      string             `json:"note,omitzero"`
	Testimony *attempt.Testimony `json:"testimony,omitzero"`
}

// Request returns the cell in which a wish is made.
func (l *Loop) Request(wish Wish) store.Cell[Request] {
	if wish == Cancel {
		return cell[Request](l, string(wish))
	}
	return cell[Request](l, fmt.Sprintf("%s.%d", wish, l.Resumes))
}

func isWish(cell string) bool {
	wish, _, _ := strings.Cut(cell, ".")
	return slices.Contains([]Wish{Cancel, Pause, Drain, Release}, Wish(wish))
}

// Takeover is a person's order to fence a generation, so that its turn runs again.
type Takeover struct {
	// Slot and Turn may be empty if only one generation is in question.
	Slot  string
	Turn  attempt.TurnID
	Epoch int
	Cause string
	attempt.Testimony
	// ByAgent is set if no person gave the order.
	ByAgent bool
}

// Takeable returns the seats that a person can take over.
func (l *Loop) Takeable() []engine.Seat {
	switch open := l.Visit.Open(); {
	case l.Status.Closed():
		return nil
	case len(open) == 0 && l.Reason == engine.ExternalEffects:
		return l.Visit.At(engine.Settled)
	default:
		return open
	}
}

// Decided reports whether the cells have decided about a takeable seat, ahead of the journal.
func (l *Loop) Decided(seat engine.Seat) bool {
	if seat.Stage == engine.Settled {
		return l.Request(Release).Taken()
	}
	return l.Turns.Closed(seat.ID, seat.Epoch)
}

// TakeOver races for a generation's close cell, and returns its seat. It launches
// nothing: the driver that runs, or the next one, finds the successor in the cell.
func (l *Loop) TakeOver(order Takeover, now time.Time) (engine.Seat, error) {
	seat, err := l.seatFor(order)
	if err != nil {
		return seat, err
	}
	switch declared := l.Current().Phase.Work.Effects; {
	case seat.Epoch != order.Epoch:
		return seat, fmt.Errorf("%s is at epoch %d, not %d: see 'bclaw show %s' before you decide again", seat.Slot, seat.Epoch, order.Epoch, l.Loop)
	case order.ByAgent && declared == plan.EffectsExternal:
		return seat, fmt.Errorf("phase %q acts outside the repository, so only a person may let it run again: 'bclaw show %s' tells them how", l.Current().Name, l.Loop)
	case cmp.Or(order.Effects, declared) == plan.EffectsExternal:
		return seat, fmt.Errorf(`phase %q acts outside the repository. Find out what it did there, then pass --external-effect-policy: "none" if nothing happened, "idempotent" if doing it again is harmless, or "fenced" if you have shut the old worker out`, l.Current().Name)
	default:
		order.Effects = cmp.Or(order.Effects, declared)
	}
	if seat.Stage == engine.Settled {
		_, err := l.Request(Release).Publish(&Request{now, order.Cause, &order.Testimony})
		return seat, err
	}
	launch, err := l.Turns.Fence(seat.ID, seat.Epoch)
	if err != nil {
		return seat, err
	}
	who := "a person"
	if order.ByAgent {
		who = "an agent"
	}
	failure := attempt.Failure{Cause: attempt.CauseOperator, Detail: who + " took the turn over: " + order.Cause, Testimony: &order.Testimony}
	held, won, err := l.Turns.Close(attempt.Close{Verdict: attempt.Takeover, Fence: launch.Generation.Fence, Failure: &failure})
	if err == nil && !won {
		err = fmt.Errorf("too late: epoch %d of %s is closed already, as %s: see 'bclaw show %s'", seat.Epoch, seat.Slot, held.Verdict, l.Loop)
	}
	return seat, err
}

func (l *Loop) seatFor(order Takeover) (engine.Seat, error) {
	takeable := l.Takeable()
	seats := slices.DeleteFunc(slices.Clone(takeable), func(seat engine.Seat) bool {
		return cmp.Or(order.Slot, seat.Slot) != seat.Slot || cmp.Or(order.Turn, seat.ID) != seat.ID
	})
	if len(seats) == 1 {
		return seats[0], nil
	}
	if len(takeable) == 0 {
		return engine.Seat{}, fmt.Errorf("loop %s is %s, and has no turn to take over: see 'bclaw show %[1]s'", l.Loop, l.Summary().Status)
	}
	names := make([]string, len(takeable))
	for i, seat := range takeable {
		names[i] = fmt.Sprintf("%s (%s)", seat.Slot, seat.ID)
	}
	return engine.Seat{}, errors.New("choose one of the open turns with --slot or --turn-id: " + strings.Join(names, ", "))
}

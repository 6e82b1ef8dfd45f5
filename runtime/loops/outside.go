package loops

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/store"
	"bclaw/runtime/tree"
)

// A generation for an outside worker has two more cells, which carry messages and decide nothing:
//
//	offer (the driver) → launch (whoever takes it) → result (that worker) → close (the driver)
//
// No driver owns the worker, so the generation outlives a driver that stops.

// Offer is a generation that is ready to be taken.
type Offer struct {
	Generation attempt.Generation `json:"generation"`
	From       tree.Snapshot      `json:"from"`
	Programs   map[string]string  `json:"programs,omitempty"`
	// Dir is where to work.
	Dir      string        `json:"directory"`
	Brief    evidence.Body `json:"brief"`
	Contract evidence.Body `json:"contract"`
}

// OfferCell holds a generation's offer.
func (l *Loop) OfferCell(turn engine.Turn) store.Cell[Offer] {
	return cell[Offer](l, turn.ID.At(turn.Epoch)+".offer")
}

// ResultCell holds what an outside worker handed in.
func (l *Loop) ResultCell(turn engine.Turn) store.Cell[evidence.Body] {
	return cell[evidence.Body](l, turn.ID.At(turn.Epoch)+".result")
}

// IsOutside reports whether a slot's turns are for an outside worker.
func (l *Loop) IsOutside(slot string) bool {
	bound, _ := l.Plan.Slot(slot)
	return l.Plan.Agents[bound.Agent].Harness == plan.HarnessExternal
}

// Progress is how far an outside turn has got.
type Progress string

// The stages, in order.
const (
	Preparing Progress = "preparing"
	Offered   Progress = "offered"
	Taken     Progress = "taken"
	HandedIn  Progress = "handed_in"
	// Fenced is a generation that is closed, or about to be, ahead of the journal.
	Fenced Progress = "fenced"
)

// OutsideTurn is an open generation for an outside worker. Offer is nil until it is ready.
type OutsideTurn struct {
	engine.Turn
	Progress Progress `json:"progress"`
	Offer    *Offer   `json:"-"`
}

// Offers reports whether a turn is ready to be taken.
func (l *Loop) Offers() bool {
	turns, _ := l.OutsideTurns()
	return slices.ContainsFunc(turns, func(t OutsideTurn) bool { return t.Progress == Offered })
}

// OutsideTurns returns those that the journal has not seen closed.
func (l *Loop) OutsideTurns() (turns []OutsideTurn, err error) {
	if l.Status.Closed() {
		return nil, nil
	}
	for _, seat := range slices.DeleteFunc(l.Visit.At(engine.Dispatched), func(seat engine.Seat) bool { return !l.IsOutside(seat.Slot) }) {
		turn := OutsideTurn{Turn: seat.Turn}
		if turn.Offer, err = l.OfferCell(seat.Turn).Rely(); err != nil {
			return nil, err
		}
		switch standing, err := l.Turns.Inspect(seat.ID, seat.Epoch); {
		case err != nil:
			return nil, err
		case standing.Close != nil, standing.Launch != nil && standing.Launch.Verdict == authority.Revoked:
			turn.Progress = Fenced
		case l.ResultCell(seat.Turn).Taken():
			turn.Progress = HandedIn
		case standing.Launch != nil:
			turn.Progress = Taken
		case turn.Offer != nil:
			turn.Progress = Offered
		default:
			turn.Progress = Preparing
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

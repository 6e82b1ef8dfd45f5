package loops

import (
	"context"
	"iter"
	"os"
	"slices"
	"time"

	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
)

// Sight is a loop as a follower saw it.
type Sight struct {
	*Loop
	// Last is set if nothing more will happen until a person acts: the loop is closed, or no one drives it.
	Last bool
}

// Follow yields the loop as it stands, once every poll, up to the last sight or an error.
func (s *Store) Follow(ctx context.Context, id string, poll time.Duration) iter.Seq2[Sight, error] {
	return func(yield func(Sight, error) bool) {
		var (
			l    *Loop
			size int64
		)
		for {
			// Asked first: a driver that has gone has written all that it will.
			gone := s.Driver(id) == nil
			info, err := os.Stat(s.dir.Sub(id).Path(journalFile))
			if l == nil || gone || err != nil || info.Size() != size {
				if err == nil {
					size = info.Size()
				}
				if l, err = s.Read(id); err != nil {
					yield(Sight{}, err)
					return
				}
			}
			if sight := (Sight{l, gone || l.Status.Closed()}); !yield(sight, nil) || sight.Last {
				return
			}
			select {
			case <-ctx.Done():
				yield(Sight{}, context.Cause(ctx))
				return
			case <-time.After(poll):
			}
		}
	}
}

// TurnRecord is what the journal says of one turn.
type TurnRecord struct {
	// Number counts from 1, in the order in which the loop's turns began.
	Number      int
	ID          attempt.TurnID
	Phase, Slot string
	Attempts    []AttemptRecord
	// Over is set once no other attempt is due.
	Over bool
}

// AttemptRecord is one generation of a turn. Ended is nil while it is open.
type AttemptRecord struct {
	Epoch int
	Ended *engine.Ended
}

// History returns the turns among the events that were read.
func (l *Loop) History() []*TurnRecord {
	var turns []*TurnRecord
	byID := map[attempt.TurnID]*TurnRecord{}
	for _, e := range l.Events {
		if e.Turn == nil {
			continue
		}
		turn := byID[e.Turn.ID]
		if turn == nil {
			turn = &TurnRecord{Number: len(turns) + 1, ID: e.Turn.ID, Phase: e.Phase, Slot: e.Turn.Slot}
			turns, byID[turn.ID] = append(turns, turn), turn
		}
		// A generation that was withdrawn before its launch is dispatched again under the same epoch.
		turn.Attempts = slices.DeleteFunc(turn.Attempts, func(a AttemptRecord) bool { return a.Epoch == e.Turn.Epoch })
		turn.Attempts = append(turn.Attempts, AttemptRecord{e.Turn.Epoch, e.Ended})
	}
	for _, turn := range turns {
		turn.Over = !slices.ContainsFunc(l.Visit.Seats, func(seat engine.Seat) bool {
			return seat.ID == turn.ID && (seat.Stage == engine.Due || seat.Stage == engine.Dispatched)
		})
	}
	return turns
}

package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/paths"
	"bclaw/runtime/worker"
)

// Assignment is a turn that an outside worker has taken.
type Assignment struct {
	worker.Contract
	Dir   string `json:"directory"`
	Brief string `json:"brief"`
}

// Take launches a generation in the caller's hands, or nobody's: of many who ask, one gets it. slot may be empty for any.
// While a driver runs, it waits for one that is being prepared, and with wait for one that is not yet due.
func (p *Project) Take(ctx context.Context, id, slot string, wait bool) (*Assignment, error) {
	if err := p.Claim(); err != nil {
		return nil, err
	}
	for l, err := range p.Store.Follow(ctx, id, poll) {
		if err != nil {
			return nil, err
		}
		if slots := outsideSlots(l.Loop); len(slots) == 0 {
			return nil, fmt.Errorf(`loop %s has no agent with harness = "external", so it has no turns to take`, id)
		} else if slot != "" && !slices.Contains(slots, slot) {
			return nil, fmt.Errorf("loop %s has no outside slot %q; it has %s", id, slot, strings.Join(slots, ", "))
		}
		turns, err := l.OutsideTurns()
		if err != nil {
			return nil, err
		}
		turns = slices.DeleteFunc(turns, func(t loops.OutsideTurn) bool { return cmp.Or(slot, t.Slot) != t.Slot })
		for i, turn := range turns {
			if taken, err := p.take(l.Loop, turn); taken != nil || err != nil {
				return taken, err
			}
			// Someone may have been quicker.
			if standing, _ := l.Turns.Inspect(turn.ID, turn.Epoch); turn.Progress == loops.Offered && standing.Launch != nil {
				turns[i].Progress = loops.Taken
			}
		}
		soon := slices.ContainsFunc(turns, func(t loops.OutsideTurn) bool { return t.Progress == loops.Preparing || t.Progress == loops.Fenced })
		if l.Last || !wait && !soon {
			return nil, nothingToTake(l.Loop, turns)
		}
	}
	return nil, context.Cause(ctx)
}

func outsideSlots(l *loops.Loop) (slots []string) {
	for _, role := range l.Plan.Roles {
		for _, slot := range role {
			if l.IsOutside(slot.ID) {
				slots = append(slots, slot.ID)
			}
		}
	}
	slices.Sort(slots)
	return slots
}

func (p *Project) take(l *loops.Loop, turn loops.OutsideTurn) (*Assignment, error) {
	// An offer whose folder is gone, or belongs to the store of which this is a copy, is left for a driver to replace.
	if turn.Progress != loops.Offered || !paths.Exists(turn.Offer.Dir) || !(local.Config{Dir: p.workDir(l.Loop)}).Holds(turn.Offer.Generation.Site) {
		return nil, nil
	}
	taken, err := assignment(l, turn.Offer)
	if err != nil {
		return nil, err
	}
	l.Turns.Programs = turn.Offer.Programs
	if won, err := l.Turns.Cross(turn.Offer.Generation, turn.Offer.From); !won {
		return nil, err
	}
	return taken, nil
}

func assignment(l *loops.Loop, offer *loops.Offer) (*Assignment, error) {
	a := &Assignment{Dir: offer.Dir}
	contract, err := l.ReadBody(offer.Contract)
	if err != nil {
		return nil, err
	}
	if a.Brief, err = l.ReadBody(offer.Brief); err != nil {
		return nil, err
	}
	return a, json.Unmarshal([]byte(contract), &a.Contract)
}

func nothingToTake(l *loops.Loop, turns []loops.OutsideTurn) error {
	switch status := l.Summary().Status; {
	case slices.ContainsFunc(turns, func(t loops.OutsideTurn) bool { return t.Progress == loops.Taken }):
		return fmt.Errorf("the open turn of loop %s is taken. If its worker is gone, a takeover offers it again: see 'bclaw show %[1]s'", l.Loop)
	case status.Closed():
		return fmt.Errorf("loop %s is %s, and has no more turns", l.Loop, status)
	case status == engine.Running:
		return fmt.Errorf("loop %s has no turn to take yet: wait for one, with 'bclaw turn %[1]s --wait'", l.Loop)
	}
	return fmt.Errorf("loop %s is paused, and has no turn to take: 'bclaw resume %[1]s' drives it on", l.Loop)
}

// errFenced tells a worker that its work no longer counts.
var errFenced = errors.New("this generation of the turn is closed, so nothing from it counts any more")

// holder finds the generation that a fence names, and requires that it was taken under exactly that fence.
func (p *Project) holder(id string, fence attempt.Fence) (l *loops.Loop, turn engine.Turn, err error) {
	if err := p.Claim(); err != nil {
		return nil, turn, err
	}
	if l, err = p.Store.Read(id); err != nil {
		return nil, turn, err
	}
	wrong := fmt.Errorf("the fence is not that of a turn that was taken in loop %s: give it exactly as it came", id)
	// The journal is asked first, so that no file is ever named by a worker's text.
	at := slices.IndexFunc(l.Events, func(e engine.Event) bool {
		return e.Turn != nil && e.Turn.ID == fence.Turn && e.Turn.Epoch == fence.Epoch
	})
	if at < 0 || !l.IsOutside(l.Events[at].Turn.Slot) {
		return nil, turn, wrong
	}
	standing, err := l.Turns.Inspect(fence.Turn, fence.Epoch)
	if err == nil && (standing.Launch == nil || standing.Launch.Verdict != authority.Crossed || standing.Launch.Generation.Fence != fence) {
		err = wrong
	}
	return l, *l.Events[at].Turn, err
}

// isOver reports whether a generation can no longer settle.
func isOver(l *loops.Loop, turn engine.Turn) bool {
	return l.Turns.Closed(turn.ID, turn.Epoch) || !slices.ContainsFunc(l.Visit.At(engine.Dispatched), func(seat engine.Seat) bool { return seat.Turn == turn })
}

// HandIn records an outside worker's result, for a driver to settle. One that is
// invalid is refused, and can be mended; one that comes too late is only kept.
func (p *Project) HandIn(id string, result []byte) (engine.Turn, error) {
	fence, err := worker.FenceIn(result)
	if err != nil {
		return engine.Turn{}, err
	}
	l, turn, err := p.holder(id, fence)
	if err != nil {
		return turn, err
	}
	offer, err := l.OfferCell(turn).Read()
	if err != nil || offer == nil {
		return turn, cmp.Or(err, l.OfferCell(turn).Damaged("it is missing"))
	}
	given, err := assignment(l, offer)
	if err != nil {
		return turn, err
	}
	if failure := given.Read(result, nil).Failure; failure != nil && failure.Cause == attempt.CauseInvalid {
		return turn, fmt.Errorf("%s. Mend it, and hand it in again", failure.Detail)
	}
	// Asked before the result is there, since a driver may settle that at once.
	over := isOver(l, turn)
	body, err := l.PutBody([]byte(p.Mask(l, string(result))))
	if err != nil {
		return turn, err
	}
	switch held, won, err := l.ResultCell(turn).Decide(&body); {
	case err != nil:
		return turn, err
	case *held != body:
		return turn, errors.New("another result was handed in for this turn, and the first is final")
	case over && (won || !settled(l, turn)):
		return turn, tooLate(l, turn)
	}
	return turn, nil
}

func settled(l *loops.Loop, turn engine.Turn) bool {
	standing, _ := l.Turns.Inspect(turn.ID, turn.Epoch)
	return standing.Close != nil && standing.Close.Verdict == attempt.Settled
}

// tooLate says where a fenced worker's changes went, since its folder is gone.
func tooLate(l *loops.Loop, turn engine.Turn) error {
	for _, e := range l.Events {
		if e.Turn != nil && *e.Turn == turn && e.Ended != nil && e.Ended.Failure != nil && e.Ended.Failure.Kept != "" {
			return fmt.Errorf("%w. The result is kept for the record, and its changes at %s", errFenced, e.Ended.Failure.Kept)
		}
	}
	return fmt.Errorf("%w. The result is kept for the record", errFenced)
}

// Mask hides the user's credentials in an outside worker's words.
func (p *Project) Mask(l *loops.Loop, text string) string {
	return local.Config{Repo: p.Repo, Workspace: l.Plan.Workspace}.ReportRepo().Mask(text)
}

// maxTranscript bounds what an outside worker may say of one generation.
const maxTranscript = 4 << 20

// Report adds a line to the transcript of a generation that is still open.
func (p *Project) Report(id string, fence attempt.Fence, text string) error {
	l, turn, err := p.holder(id, fence)
	if err != nil {
		return err
	} else if isOver(l, turn) {
		return errFenced
	}
	if err := os.MkdirAll(l.LogDir(), 0o700); err != nil {
		return err
	}
	name := filepath.Join(l.LogDir(), turn.ID.At(turn.Epoch)+attempt.TranscriptLog)
	if info, err := os.Stat(name); err == nil && info.Size() > maxTranscript {
		return fmt.Errorf("the turn's transcript has reached its limit of %d MB", maxTranscript>>20)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%.2000s\n", p.Mask(l, strings.Join(strings.Fields(text), " ")))
	return errors.Join(err, file.Close())
}

// lentSites returns the sites that outside workers hold, or may yet take.
func lentSites(l *loops.Loop) (sites []string, err error) {
	turns, err := l.OutsideTurns()
	for _, turn := range turns {
		if turn.Offer != nil {
			sites = append(sites, turn.Offer.Generation.Site)
		}
	}
	return sites, err
}

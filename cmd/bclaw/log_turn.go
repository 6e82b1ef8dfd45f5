package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/attempt"
	"bclaw/runtime/harness"
	"bclaw/runtime/loops"
)

// turnLog prints the attempts at a turn, one after another. Its own words go to stderr.
type turnLog struct {
	name  string
	epoch *int
	raw   bool

	// told counts the attempts that are printed in full.
	told int
	// offsets says how much of each of the next one's files is printed. It is nil until that one is begun.
	offsets map[string]int64
}

func (t *turnLog) tell(l loops.Sight) (done bool, err error) {
	if number, isNumber := turnNumber(t.name); isNumber && number > len(l.History()) && !l.Last {
		return false, nil
	}
	turn, err := findTurn(l.Loop, t.name)
	if err != nil {
		return false, err
	}
	// A prefix may come to match a later turn too.
	t.name = string(turn.ID)
	attempts := turn.Attempts
	if t.epoch != nil {
		at := slices.IndexFunc(attempts, func(a loops.AttemptRecord) bool { return a.Epoch == *t.epoch })
		if at < 0 && !turn.Over && !l.Last {
			return false, nil
		} else if at < 0 {
			return false, fmt.Errorf("turn %d has no epoch %d: its last is %d", turn.Number, *t.epoch, attempts[len(attempts)-1].Epoch)
		}
		attempts = attempts[at : at+1]
	}
	slot, _ := l.Plan.Slot(turn.Slot)
	_, transcribed := harness.For(l.Plan.Agents[slot.Agent].Harness)
	for _, a := range attempts[t.told:] {
		if t.offsets == nil {
			t.offsets = map[string]int64{}
			fmt.Fprintf(os.Stderr, "--- turn %d (%s), epoch %d: %s in phase %s\n", turn.Number, turn.ID, a.Epoch, terminal.Printable(turn.Slot), terminal.Printable(turn.Phase))
		}
		base := filepath.Join(l.LogDir(), turn.ID.At(a.Epoch))
		if err := t.print(base, transcribed || l.IsOutside(turn.Slot), a.Ended != nil || l.Last); err != nil || a.Ended == nil {
			return false, err
		}
		if len(t.offsets) == 0 {
			fmt.Fprintln(os.Stderr, "--- it printed nothing")
		}
		if failure := a.Ended.Failure; failure != nil {
			cause, _, _ := strings.Cut(failure.Detail, "\n")
			fmt.Fprintf(os.Stderr, "--- it gave no result: %s\n", terminal.Brief(cause, 300))
		}
		t.told, t.offsets = t.told+1, nil
	}
	return turn.Over || t.epoch != nil, nil
}

// print copies what is new in an attempt's files. final says that there will be no other call for them.
func (t *turnLog) print(base string, transcribed, final bool) error {
	complaints := os.Stdout
	if t.raw {
		complaints = os.Stderr
	} else if transcribed {
		// Only at its end is it known that a CLI has left no transcript, and then its streams stand in.
		if err := t.copy(os.Stdout, base+attempt.TranscriptLog, final); err != nil || len(t.offsets) > 0 || !final {
			return err
		}
	}
	return errors.Join(t.copy(os.Stdout, base+attempt.StdoutLog, final), t.copy(complaints, base+attempt.StderrLog, final))
}

func (t *turnLog) copy(out *os.File, name string, final bool) error {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(t.offsets[name], io.SeekStart); err != nil {
		return err
	}
	// A log is capped at a few megabytes.
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if !final {
		// Half a line may end in half a character.
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	t.offsets[name] += int64(len(data))
	// With --raw, a pipe gets the exact bytes.
	if !t.raw || terminal.Is(out) {
		var safe []byte
		for line := range bytes.Lines(data) {
			safe = append(append(safe, terminal.Printable(string(bytes.TrimRight(line, "\r\n")))...), '\n')
		}
		data = safe
	}
	_, err = out.Write(data)
	return err
}

// turnNumber never takes a short number for the start of an id, or one that is too high could show the wrong turn.
func turnNumber(name string) (number int, ok bool) {
	number, err := strconv.Atoi(name)
	return number, err == nil && len(name) < 6
}

// findTurn returns the turn that a person means by a number, an id, or the start of one.
func findTurn(l *loops.Loop, name string) (*loops.TurnRecord, error) {
	turns := l.History()
	count := len(turns)
	if count == 0 {
		return nil, fmt.Errorf("loop %s has had no turns", l.Loop)
	}
	number, isNumber := turnNumber(name)
	turns = slices.DeleteFunc(turns, func(turn *loops.TurnRecord) bool {
		if isNumber {
			return turn.Number != number
		}
		_, digits, _ := strings.Cut(string(turn.ID), "_")
		return name == "" || !strings.HasPrefix(string(turn.ID), name) && !strings.HasPrefix(digits, name)
	})
	switch len(turns) {
	case 0:
		return nil, fmt.Errorf("loop %s has no turn %q: its last is number %d, and 'bclaw log %[1]s' lists them", l.Loop, name, count)
	case 1:
		return turns[0], nil
	}
	return nil, fmt.Errorf("%d turns start with %q: give more of the id, or the turn's number", len(turns), name)
}

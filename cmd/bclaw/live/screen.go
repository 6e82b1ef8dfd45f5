package live

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
)

const (
	eraseBelow = "\x1b[J"
	// The space is for tmux, which takes an erasure from the top left corner for a clear, and saves the screen as history.
	eraseBlock      = "\r " + eraseBelow + "\r"
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// screen draws the block, and between frames rests the cursor on an empty line above it.
//
// So the block is erased with no count of its rows, which a terminal changes when it is resized, and
// the echo of a key lands outside it. The cursor never goes up past that line, so no narration can be
// lost. Each frame is one write, and leaves every mode as it was.
type screen struct {
	mu    sync.Mutex
	out   *os.File
	shown bool
	block []string
	// watchdog is told whether the block is shown.
	watchdog func(shown bool)
}

// theScreen lasts as long as the process, because a Go program cannot give Ctrl-Z back to the system.
var theScreen = sync.OnceValue(func() *screen {
	s := &screen{out: os.Stderr, watchdog: startWatchdog(os.Stderr)}
	onSuspend(s.suspend)
	return s
})

func (s *screen) size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(s.out.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// draw puts lines and then a new block in the place of the old one.
func (s *screen) draw(lines string, block []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !inForeground(s.out) {
		// The cursor is the shell's now.
		s.note(false)
		block = nil
	}
	if s.shown && lines == "" && slices.Equal(block, s.block) {
		return
	}
	frame := lines
	if s.shown {
		frame = eraseBlock + frame
	}
	if len(block) > 0 {
		s.note(true)
		// Terminals disagree on the width of some characters, and a row that wrapped would spoil the count.
		frame += fmt.Sprintf("%s\r\n%s%s\r\x1b[%dA", wrapOff, strings.Join(block, "\r\n"), wrapOn, len(block))
	}
	if frame != "" {
		// A terminal that has gone away must not stop the loop.
		_, _ = s.out.WriteString(frame)
	}
	s.note(len(block) > 0)
	s.block = block
}

// suspend takes the block away for as long as the process is stopped.
func (s *screen) suspend(stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown {
		// If a script started us, it has stopped already, and the shell's prompt may be left of the cursor.
		_, _ = s.out.WriteString(eraseBelow)
	}
	s.note(false)
	stop()
}

func (s *screen) note(shown bool) {
	if shown != s.shown {
		s.shown = shown
		s.watchdog(shown)
	}
}

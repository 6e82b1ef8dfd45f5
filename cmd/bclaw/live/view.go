// Package live keeps a block that shows where a loop stands beneath its narration.
//
// The driver's goroutine only copies what the block needs, and queues text. Another goroutine
// reads the logs and writes to the terminal, so neither can hold a loop up.
package live

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

const frameEvery = 100 * time.Millisecond

// Suits reports whether a person is watching, at a terminal that can show the view.
// If stdout is a pipe, the program at its other end may be writing to that terminal too.
func Suits() bool {
	return terminal.TakesEscapes(os.Stdout) && terminal.TakesEscapes(os.Stderr) && os.Getenv("TERM") != "" &&
		slices.Contains([]string{"", "0", "false"}, os.Getenv("CI"))
}

// View is the live view of one loop, on stderr. What is written to it goes above the block.
type View struct {
	closing, closed chan struct{}

	mu       sync.Mutex
	progress *progress
	queued   []byte
}

// Show starts a view, which must be closed. The end of ctx tells it that the loop is being stopped.
func Show(ctx context.Context, l *loops.Loop) *View {
	v := &View{closing: make(chan struct{}), closed: make(chan struct{}), progress: newProgress(l, time.Now())}
	go v.paint(ctx, l.LogDir())
	return v
}

// Write takes whole lines.
func (v *View) Write(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.queued = append(v.queued, p...)
	return len(p), nil
}

// Width returns the terminal's columns, or 0 if it does not say.
func (*View) Width() int {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return max(0, columns)
}

// Observe must be called on the goroutine that drives the loop.
func (v *View) Observe(e engine.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.progress.observe(e, time.Now())
}

// Close writes the last lines, and takes the block away.
func (v *View) Close() {
	close(v.closing)
	<-v.closed
}

func (v *View) take() (lines string, at standing) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// A line may come in several writes, and the block must not land in its middle.
	whole := bytes.LastIndexByte(v.queued, '\n') + 1
	lines, v.queued = string(v.queued[:whole]), v.queued[whole:]
	return lines, v.progress.standing()
}

func (v *View) paint(ctx context.Context, logDir string) {
	defer close(v.closed)
	s, palette, logs := theScreen(), terminal.PaletteFor(os.Stderr), logReader{dir: logDir}
	frames := time.NewTicker(frameEvery)
	defer frames.Stop()
	for {
		select {
		case <-v.closing:
			lines, _ := v.take()
			s.draw(lines, nil)
			return
		case <-frames.C:
		}
		lines, at := v.take()
		if ctx.Err() != nil {
			s.draw(lines, []string{palette.Faint.Paint("Stopping…")})
			continue
		}
		logs.fill(at.workers)
		columns, rows := s.size()
		s.draw(lines, layout{standing: at, Palette: palette, now: time.Now(), columns: columns, rows: rows}.block())
	}
}

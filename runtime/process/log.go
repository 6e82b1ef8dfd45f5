package process

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	logHead     = 4 << 20
	logTail     = 1 << 20
	excerptHalf = 64 << 10
)

// Log is a writer to a file that keeps the first 4 MB and the last 1 MB of a
// stream, with credentials masked. The head is written line by line and the tail
// by Close; what is dropped is never searched, so a flood costs one copy.
// It is safe for concurrent use.
type Log struct {
	path string
	mask *Masker

	mu      sync.Mutex
	file    *os.File
	err     error
	total   int64  // bytes received
	saved   int64  // how many of them the file accounts for
	pending []byte // the next ones, while the head has room
	first   []byte
	last    *Tail
}

// NewLog returns a Log that creates path, and its folder, when there is output.
func NewLog(path string, mask *Masker) *Log {
	return &Log{path: path, mask: mask, last: NewTail(logTail + maxSecret)}
}

// Write never fails, so that a full disk does not cut off the writers beside
// this one. Close reports it.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += int64(len(p))
	l.first = append(l.first, p[:min(len(p), excerptHalf+maxSecret-len(l.first))]...)
	_, _ = l.last.Write(p)
	for rest := p; len(rest) > 0 && l.saved < logHead; {
		n := min(len(rest), 64<<10)
		l.pending = append(l.pending, rest[:n]...)
		if bytes.IndexByte(rest[:n], '\n') >= 0 || len(l.pending) > 4*maxSecret {
			l.saveSettled()
		}
		rest = rest[n:]
	}
	return len(p), nil
}

// saveSettled saves the pending bytes that no later one can make part of a credential.
func (l *Log) saveSettled() {
	cut := max(bytes.LastIndexByte(l.pending, '\n')+1, len(l.pending)-maxSecret)
	spans := l.mask.find(l.pending)
	for _, s := range spans {
		// Overlapping credentials could hold the cut back for ever, were there no bound.
		if s.start < cut && cut <= s.end && cut-s.start <= 2*maxSecret {
			cut = s.start
		}
	}
	l.save(replace(nil, l.pending, spans, 0, cut))
	l.saved += int64(cut)
	l.pending = append(l.pending[:0], l.pending[cut:]...)
}

func (l *Log) save(text []byte) {
	if l.file == nil && l.err == nil {
		if l.err = os.MkdirAll(filepath.Dir(l.path), 0o700); l.err == nil {
			l.file, l.err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		}
	}
	if l.err == nil {
		_, l.err = l.file.Write(text)
	}
}

// Close writes the tail, and returns the first error that the file gave.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if rest := l.total - l.saved; rest > 0 {
		if rest > logTail {
			l.save([]byte(dropped(rest - logTail)))
		}
		l.save(l.ending(int(min(rest, logTail))))
		l.saved, l.pending = l.total, nil
	}
	if l.file != nil {
		l.err, l.file = cmp.Or(l.err, l.file.Close()), nil
	}
	return l.err
}

// ending returns the last n bytes of the stream, masked.
func (l *Log) ending(n int) []byte {
	text := l.last.Bytes()
	text = text[max(0, len(text)-n-maxSecret):]
	return l.mask.part(text, len(text)-n, len(text))
}

// Excerpt returns the stream as masked, valid UTF-8: all of it, or else its head
// and tail around a note of what was dropped. With that note it takes at most
// limit bytes, and never more than 128 KB. It works after Close too.
func (l *Log) Excerpt(limit int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	limit = min(limit, 2*excerptHalf)
	if l.total <= int64(limit) {
		return strings.ToValidUTF8(string(l.ending(int(l.total))), "?")
	}
	half := max(0, limit-len(dropped(l.total))) / 2
	text := string(l.mask.part(l.first, 0, half)) + dropped(l.total-2*int64(half)) + string(l.ending(half))
	return strings.ToValidUTF8(text, "?")
}

func dropped(n int64) string { return fmt.Sprintf("\n[... %d bytes dropped ...]\n", n) }

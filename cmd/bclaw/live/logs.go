package live

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"bclaw/runtime/attempt"
)

// logReader finds the latest action in children's logs, which are masked as they are written.
type logReader struct {
	dir string
	// known holds the logs of the last frame, so that one is read only when it has grown.
	known map[string]logEnd
}

type logEnd struct {
	size    int64
	written time.Time
	action  string
}

// fill gives each worker the action in whichever of its logs was written last.
func (r *logReader) fill(workers []worker) {
	known := map[string]logEnd{}
	for i, w := range workers {
		if w.taken != nil && w.taken() {
			workers[i].action = "is with an outside worker"
		}
		var newest time.Time
		for _, name := range w.logs {
			end := r.known[name]
			if info, err := os.Stat(filepath.Join(r.dir, name)); err == nil && info.Size() != end.size {
				end = r.read(info, end)
			}
			if known[name] = end; end.action != "" && !end.written.Before(newest) {
				workers[i].action, newest = end.action, end.written
			}
		}
	}
	r.known = known
}

func (r *logReader) read(info fs.FileInfo, was logEnd) logEnd {
	file, err := os.Open(filepath.Join(r.dir, info.Name()))
	if err != nil {
		return was
	}
	defer func() { _ = file.Close() }()
	from := max(0, info.Size()-64<<10)
	data := make([]byte, info.Size()-from)
	n, _ := file.ReadAt(data, from)
	text := string(data[:n])
	if from > 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	was.size, was.written = info.Size(), info.ModTime()
	if action := lastAction(text, strings.HasSuffix(info.Name(), attempt.TranscriptLog)); action != "" {
		was.action = action
	}
	return was
}

// controlSequence is dropped only because it would be clutter. Any other escape is shown as text.
var controlSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`) })

// lastAction returns the last line with words in it. In a transcript, an indented line belongs to the one above.
func lastAction(text string, isTranscript bool) string {
	// A progress bar starts over with a carriage return.
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' && !isTranscript })
	for _, line := range slices.Backward(lines) {
		if isTranscript && line[0] == ' ' {
			continue
		}
		if line = strings.TrimSpace(controlSequence().ReplaceAllString(line, "")); line != "" {
			return line
		}
	}
	return ""
}

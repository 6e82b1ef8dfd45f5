package report

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bclaw/compiler/plan"
)

const (
	maxTests     = 125_000
	maxNameBytes = 8 << 20 // of all names together
	maxName      = 1 << 10
	maxDepth     = 64
	maxProblems  = 100
	maxLine      = 64 << 10
	maxReadable  = 256 << 10
)

var errTooLarge = fmt.Errorf("the report is past the limit of %d tests, %d MB of names or %d levels; split the command into several",
	maxTests, maxNameBytes>>20, maxDepth)

// Read reads a report from r, to its end whatever happens, in bounded memory. It
// writes up to 256 KB about the failures to readable, which may be nil.
//
// A report that is damaged, cut off or of another format has Problems. An error
// means that r or readable failed, or that the report is past a limit.
func Read(format plan.ReportFormat, r io.Reader, readable io.Writer) (*Report, error) {
	defer func() { _, _ = io.Copy(io.Discard, r) }()
	if readable == nil {
		readable = io.Discard
	}
	b := &builder{Report: Report{Tests: map[string]Status{}}, repeats: map[string]int{}, readable: readable}
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine)
	switch format {
	case plan.ReportGoTest:
		readGoTest(b, in)
	case plan.ReportJUnit:
		readJUnit(b, in)
	case plan.ReportTAP:
		readTAP(b, in)
	default:
		b.fail(fmt.Errorf("unknown report format %q", format))
	}
	if b.err != nil {
		return nil, b.err
	}
	return &b.Report, nil
}

// A builder gathers a Report within the limits. Readers stop once err is set.
type builder struct {
	Report
	err       error
	repeats   map[string]int
	names     int
	nameBytes int
	readable  io.Writer
	shown     int
}

func (b *builder) fail(err error) { b.err = cmp.Or(b.err, err) }

// collectEagerly is for a process that holds large reports, which by default would grow to several
// times their size. Its soft limit leaves room for two of the largest, beside all else that it holds.
var collectEagerly = sync.OnceFunc(func() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	debug.SetMemoryLimit(int64(memory.NextGC) + 40<<20)
})

// hold accounts for so many more names, and bytes of them, kept in memory.
func (b *builder) hold(names, size int) {
	b.names, b.nameBytes = b.names+names, b.nameBytes+size
	if b.names > maxTests/8 || b.nameBytes > maxNameBytes/8 {
		collectEagerly()
	}
	if b.names > maxTests || b.nameBytes > maxNameBytes {
		b.fail(errTooLarge)
	}
}

// add records a test, apart from any other of its name.
func (b *builder) add(name string, status Status) {
	name = tidy(name)
	unique := name
	for b.Tests[unique] != "" {
		b.repeats[name]++
		unique = fmt.Sprintf("%s #%d", name, b.repeats[name]+1)
	}
	b.merge(unique, status)
}

// merge records one more outcome of a test.
func (b *builder) merge(name string, status Status) {
	if b.Tests[name] == "" {
		b.hold(1, len(name))
	}
	b.worsen(name, status)
}

// tidy makes a name valid, short, and free of the buffer that it was read from.
func tidy(name string) string {
	name = strings.ToValidUTF8(name, "?")
	if len(name) <= maxName {
		return strings.Clone(name)
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s...%x", strings.ToValidUTF8(name[:maxName-32], ""), sum[:8])
}

func (b *builder) problem(format string, args ...any) {
	text := tidy(fmt.Sprintf(format, args...))
	if len(b.Problems) < maxProblems && !slices.Contains(b.Problems, text) {
		b.Problems = append(b.Problems, text)
	}
}

// show tells the reader about one failure.
func (b *builder) show(title string, detail *excerpt) {
	if b.shown > maxReadable {
		return
	}
	text := strings.ToValidUTF8(strings.TrimRight(title+"\n"+detail.String(), " \t\n"), "?") + "\n\n"
	const enough = "[... more failures are not shown ...]\n"
	if b.shown += len(text); b.shown > maxReadable-len(enough) {
		text, b.shown = enough, maxReadable+1
	}
	_, err := io.WriteString(b.readable, text)
	b.fail(err)
}

// eachLine calls f with each line, less its ending. Of a line past maxLine it
// gives the start, and says that it is not whole.
func (b *builder) eachLine(in *bufio.Reader, f func(line []byte, whole bool)) {
	for b.err == nil {
		line, err := in.ReadSlice('\n')
		if len(line) > 0 {
			f(bytes.TrimRight(line, "\r\n"), !errors.Is(err, bufio.ErrBufferFull))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = in.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return
		}
		b.fail(err)
	}
}

// An excerpt keeps both ends of a text.
type excerpt struct {
	head, tail []byte
	total      int
}

const excerptEnd = 4 << 10

func (e *excerpt) write(p []byte) {
	e.total += len(p)
	n := min(len(p), excerptEnd-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail = append(e.tail, p[max(n, len(p)-excerptEnd):]...)
	if len(e.tail) > 2*excerptEnd {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-excerptEnd:]...)
	}
}

func (e *excerpt) writeLine(line []byte) {
	e.write(line)
	e.write([]byte{'\n'})
}

func (e *excerpt) size() int { return cap(e.head) + cap(e.tail) }

func (e *excerpt) String() string {
	tail := e.tail[max(0, len(e.tail)-excerptEnd):]
	if dropped := e.total - len(e.head) - len(tail); dropped > 0 {
		return fmt.Sprintf("%s\n[... %d bytes dropped ...]\n%s", e.head, dropped, tail)
	}
	return string(e.head) + string(tail)
}

package lang

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// Neither HCL nor CUE can be stopped in mid-evaluation, and a stack overflow
// ends a Go process. So a plan is loaded in the caller's process only while it
// is plainly cheap (guard_meter.go). Any other is loaded again from the start
// by a worker: a copy of this program that watches its own time and memory
// (guard_worker.go) and sends the tree back (guard_wire.go).

// The limits on evaluating a file with its imports.
const (
	// MaxTime is processor time, so a busy machine does not use it up.
	MaxTime   = 5 * time.Second
	MaxMemory = 1 << 30
	// MaxResult bounds what the worker hands to a process that has no limits of its own.
	MaxResult = 128 << 20
)

// Evaluator loads plans one at a time, and keeps its worker from one to the
// next. Whatever a plan does, the caller loses no memory or goroutine to it.
// The zero value is ready for use.
type Evaluator struct {
	// Unsaved stands in for imports and for the files that expressions read.
	Unsaved Unsaved

	worker   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	stderr   bytes.Buffer
}

// Load is Evaluator.Load for a single plan.
func Load(root *Source, vars map[string]string) (*Program, Diagnostics) {
	var e Evaluator
	defer e.Close()
	return e.Load(root, vars)
}

// Load decodes root and its imports. Variables take their values from vars; one
// that has none is unknown. The program is never nil, whatever the faults.
func (e *Evaluator) Load(root *Source, vars map[string]string) (*Program, Diagnostics) {
	if root.IsBuiltin() {
		return (&loader{vars: vars}).load(root)
	}
	if program, faults, ok := loadIfCheap(request{root, vars, e.Unsaved}); ok {
		return program, faults
	}
	answer, err := e.ask(request{root, vars, e.Unsaved})
	if err != nil || answer.last {
		e.Close()
	}
	if err != nil {
		answer = refusal(root, root.Whole(), whyLost(err, e.stderr.String()))
	}
	return answer.program, answer.faults
}

// Close ends the worker, if there is one. A later Load starts another.
func (e *Evaluator) Close() {
	if e.worker != nil {
		// Both fail only if the worker has ended already.
		_ = e.worker.Process.Kill()
		_ = e.worker.Wait()
		e.worker = nil
	}
}

func (e *Evaluator) ask(r request) (reply, error) {
	if e.worker == nil {
		if err := e.start(); err != nil {
			return reply{}, err
		}
	}
	out := &wire{}
	out.request(&r)
	if err := out.send(e.requests); err != nil {
		return reply{}, err
	}
	in, err := receive(e.replies)
	if err != nil {
		return reply{}, err
	}
	var answer reply
	in.reply(&answer, r.root)
	return answer, nil
}

func (e *Evaluator) start() error {
	// On Linux this is still the running program after an upgrade has replaced its file.
	self, err := "/proc/self/exe", error(nil)
	if runtime.GOOS != "linux" {
		self, err = os.Executable()
	}
	worker := &exec.Cmd{Path: self, Args: []string{workerName}, Stderr: &e.stderr}
	worker.Env = append(os.Environ(), "GOTRACEBACK=none", "CUE_DEBUG=", "CUE_EXPERIMENT=")
	requests, inErr := worker.StdinPipe()
	replies, outErr := worker.StdoutPipe()
	e.stderr.Reset()
	if err = errors.Join(err, inErr, outErr); err == nil {
		err = worker.Start()
	}
	if err == nil {
		e.worker, e.requests, e.replies = worker, requests, bufio.NewReader(replies)
	}
	return err
}

// whyLost explains a worker that gave no answer. The Go runtime ends a process for these causes before a watcher can.
func whyLost(err error, stderr string) string {
	switch {
	case strings.Contains(stderr, "stack overflow"):
		return "evaluating this goes too deep: something is defined in terms of itself, or by too long a chain"
	case strings.Contains(stderr, "out of memory"), strings.Contains(stderr, "cannot allocate memory"):
		return tooMuchMemory
	case stderr != "":
		line, _, _ := strings.Cut(stderr, "\n")
		return "the evaluator broke down on this: " + line
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the process that evaluates this was killed, perhaps for want of memory"
	}
	return fmt.Sprintf("cannot use a process to evaluate this: %v", err)
}

// refusal stands for a program of which nothing is known.
func refusal(root *Source, at Range, why string) reply {
	r := reply{program: &Program{Root: root, Top: &Block{Spec: File.Spec(), Range: root.Whole(), Partial: true}}, last: true}
	r.faults.Add(LimitExceeded, at, "%s", why).
		Hintf("look for loops inside loops, a value that doubles at each step, or a huge number; a plan needs none of them")
	return r
}

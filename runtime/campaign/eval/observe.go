package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/go-json-experiment/json"

	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/process"
	"bclaw/runtime/tree"
)

// A trial is an observation in the making.
type trial struct {
	*run
	o      Observation
	lane   *lane
	folder *folder
	arm    Arm
	// log takes what the programs print, apart from the result. It is kept unless the task passes.
	log *process.Log
}

// observe returns an error only for a fault of ours, such as a full disk. The observation is then to be made again.
func (r *run) observe(ctx context.Context, l *lane, index int, given Notes) (_ Observation, err error) {
	s, name := r.slots[index], strconv.Itoa(index)
	t := &trial{
		run: r, lane: l, arm: r.exp.Arms[s.arm], log: process.NewLog(r.logPath(s.ID), r.mask),
		o:      Observation{Row: s.Row, Index: index, Verdict: Unknown, Capability: Pending, Process: Process{Cleanup: closed}, Notes: given},
		folder: &folder{task: &r.tasks[s.task], dir: filepath.Join(l.open, name), kept: filepath.Join(l.kept, name), shared: r.reach.shared},
	}
	_ = os.Remove(r.logPath(s.ID)) // a launch that was cut short may have left one
	if len(t.arm.Files) > 0 {
		t.o.ExpectedFiles = t.arm.Files.Digest()
	}
	err = errors.Join(t.folder.make(r.template), r.giveNotes(t.folder, given))
	for _, step := range []func(context.Context) error{t.prepare, t.handOver, t.adapt, t.takeBack, t.verify} {
		if err == nil && t.o.Terminal == "" {
			err = step(ctx)
		}
	}
	err = errors.Join(err, t.log.Close(), t.folder.remove())
	if t.o.Verdict == Passed {
		_ = os.Remove(r.logPath(s.ID))
	}
	return t.o, err
}

// end settles the observation, and tells its log why.
func (t *trial) end(terminal Terminal, reason Reason, format string, args ...any) {
	t.o.Terminal, t.o.Reason = terminal, reason
	_, _ = fmt.Fprintf(t.log, "bclaw: "+format+"\n", args...) // Close reports a failure
}

// fail is end for a fault before the verifier, which the report also gives as the process's.
func (t *trial) fail(terminal Terminal, reason Reason, format string, args ...any) {
	t.end(terminal, reason, format, args...)
	t.o.Process.ErrorCode = new(string(reason))
}

// start runs a program, and sets apart its failure to start from a fault of ours.
func (t *trial) start(ctx context.Context, l *launcher, c command, spec process.Spec) (exit process.Exit, unstarted, err error) {
	if err := c.intact(); err != nil || c.unfound != nil {
		return exit, c.unfound, err
	}
	spec.Argv, spec.Timeout, spec.Stderr = c.argv, t.folder.task.Limits.Elapsed(), t.log
	if spec.Stdout == nil {
		spec.Dir, spec.Stdout = t.folder.workspace(), t.log
	}
	exit, err = l.run(ctx, t.folder.dir, spec)
	if start, ok := errors.AsType[*process.StartError](err); ok {
		return exit, start, nil
	}
	return exit, nil, err
}

var signalNames = map[syscall.Signal]string{syscall.SIGTERM: "SIGTERM", syscall.SIGKILL: "SIGKILL", syscall.SIGINT: "SIGINT", syscall.SIGHUP: "SIGHUP"}

func describe(exit process.Exit) Process {
	p := Process{Cleanup: closed}
	if exit.Code >= 0 {
		p.ExitCode = &exit.Code
	}
	if name, known := signalNames[exit.Signal]; known {
		p.Signal = &name
	}
	if stopped := exit.TimedOut || exit.Cancelled; stopped && exit.Signal == syscall.SIGKILL {
		p.Cleanup = killed
	} else if stopped {
		p.Cleanup = terminated
	}
	return p
}

func (t *trial) prepare(ctx context.Context) error {
	exit, unstarted, err := t.start(ctx, &t.lane.judge, t.folder.task.prepare, process.Spec{})
	if err != nil || exit.Success() {
		return err
	}
	switch t.o.Process = describe(exit); {
	case exit.Cancelled:
		t.fail(Cancelled, Reason(Cancelled), "prepare was cancelled")
	case unstarted != nil:
		t.fail(AdapterError, PreparationFailed, "prepare: %v", unstarted)
	default:
		t.fail(AdapterError, PreparationFailed, "prepare: %v", exit)
	}
	return nil
}

// handOver readies the folder for the adapter.
func (t *trial) handOver(context.Context) error {
	if !t.folder.sound() {
		t.fail(AdapterError, PreparationFailed, "prepare removed or replaced the task's folder")
	} else if err := t.folder.overlay(t.arm.Files); err != nil {
		t.fail(InvalidResult, CandidateMismatch, "cannot write the candidate: %v", err)
	} else if !t.hasCandidate() {
		t.fail(InvalidResult, CandidateMismatch, "the candidate's files do not read back as they were written")
	} else if err := t.folder.withhold(t.reach.withheld); err != nil {
		t.fail(AdapterError, WorkspaceError, "after prepare: %v", err)
	}
	return nil
}

func (t *trial) hasCandidate() bool {
	if len(t.arm.Files) > 0 {
		t.o.ObservedFiles = t.folder.digest(t.arm.Files)
	}
	return t.o.ObservedFiles == t.o.ExpectedFiles
}

// bounded keeps output up to a limit, and calls stop when there is more.
type bounded struct {
	kept bytes.Buffer
	room int64
	stop func()
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.room -= int64(len(p)); b.room < 0 {
		b.stop()
	} else {
		b.kept.Write(p)
	}
	return len(p), nil
}

func (t *trial) request() wire.Request {
	task := t.folder.task
	r := wire.Request{
		Version: wire.Version, ExperimentID: t.ID, TaskID: task.ID, Arm: t.o.Arm, Repetition: t.o.Repetition, Pass: t.o.Pass,
		WorkspacePath: path.Join(sourceDir, task.Workspace.Path), Input: task.Input, Limits: task.Limits, Seed: t.o.Seed,
		CapabilityDigest: t.arm.Capabilities.Digest().Hex(), OutputPath: outputDir,
	}
	if len(t.o.Notes.Files) > 0 {
		r.NotesPath = new(notesDir)
	}
	return r
}

func (t *trial) adapt(ctx context.Context) error {
	request, stdin := t.request(), filepath.Join(t.folder.kept, "request")
	line, err := json.Marshal(request)
	if err := errors.Join(err, os.WriteFile(stdin, append(line, '\n'), 0o600)); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	out := &bounded{room: request.Limits.StdoutBytes, stop: stop}
	// Hashing the adapter at every launch could cost more than the launch.
	exit, unstarted, err := t.start(running, &t.lane.adapter, command{argv: t.adapter.argv},
		process.Spec{Dir: t.folder.dir, Env: t.arm.Capabilities.Environ(), Stdin: stdin, Stdout: out})
	if err != nil {
		return err
	}
	t.o.Process, t.o.ElapsedMS = describe(exit), float64(exit.Elapsed.Microseconds())/1000
	// A result that comes with a failure still says what was spent.
	result, malformed := wire.ParseResult(out.kept.Bytes())
	if malformed == nil && out.room >= 0 {
		t.accept(result, request.CapabilityDigest)
	}
	switch intact := t.hasCandidate(); {
	case out.room < 0:
		t.fail(InvalidResult, StdoutOverflow, "the adapter printed more than limits.stdout_bytes, %d", request.Limits.StdoutBytes)
	case exit.Cancelled:
		t.fail(Cancelled, Reason(Cancelled), "the adapter was cancelled")
	case exit.TimedOut:
		t.fail(Timeout, Reason(Timeout), "the adapter %v", exit)
	case unstarted != nil:
		t.fail(AdapterError, SpawnError, "the adapter: %v", unstarted)
	case malformed == nil && result.Status != wire.Completed:
		t.fail(AdapterError, Reason(AdapterError), "the adapter reported an error: %s", cmp.Or(result.ErrorCode, "it gave no code"))
		t.o.Process.ErrorCode = new(cmp.Or(result.ErrorCode, string(AdapterError)))
	case !exit.Success():
		t.fail(AdapterError, AdapterExit, "the adapter: %v", exit)
	case malformed != nil:
		t.fail(InvalidResult, Reason(InvalidResult), "%v", malformed)
	case t.o.Capability == Mismatch:
		t.fail(InvalidResult, CapabilityMismatch, "the adapter ran with other capabilities than %s", request.CapabilityDigest)
	case !intact:
		t.fail(InvalidResult, CandidateMismatch, "the candidate's files changed while the adapter ran")
	}
	return nil
}

func (t *trial) accept(result *wire.Result, expected string) {
	t.redact(result)
	switch t.o.Result = result; result.CapabilityDigest {
	case expected:
		t.o.Capability = Valid
	case "":
		t.o.Capability = Unavailable
	default:
		t.o.Capability = Mismatch
	}
}

// takeBack keeps the notes before the verifier could add to them, and readies the folder for it.
func (t *trial) takeBack(context.Context) (err error) {
	if t.o.Pass == wire.Run1 && t.carriesNotes() {
		if t.o.Notes, err = t.keepNotes(t.folder); err != nil {
			return err
		}
	}
	if !t.folder.sound() {
		t.fail(AdapterError, WorkspaceError, "the adapter removed or replaced the task's folder")
	} else if changed, err := t.folder.restore(); err != nil {
		t.fail(AdapterError, WorkspaceError, "after the adapter: %v", err)
	} else if len(changed) > 0 {
		// As unknown, it would drop out of the pass rate, and so raise it.
		t.o.Verdict = Failed
		t.end(VerifierFailed, VerifierChanged, "the adapter changed what the verifier depends on: %s. If that is the task, declare it editable", tree.Describe(changed))
	}
	return nil
}

func (t *trial) verify(ctx context.Context) error {
	exit, unstarted, err := t.start(ctx, &t.lane.judge, t.folder.task.verify, process.Spec{})
	switch t.o.Verified = true; {
	case err != nil:
		return err
	case exit.Cancelled:
		t.end(Cancelled, Reason(Cancelled), "the verifier was cancelled")
	case unstarted != nil:
		t.end(Completed, VerifierSpawnError, "the verifier: %v", unstarted)
	case exit.TimedOut:
		t.end(Completed, VerifierTimeout, "the verifier %v", exit)
	case exit.Signal != 0:
		t.end(Completed, VerifierSignalled, "the verifier %v", exit)
	case exit.Code != 0:
		t.o.Verdict = Failed
		t.end(VerifierFailed, VerifierNonzero, "the verifier: %v", exit)
	default:
		t.o.Terminal, t.o.Verdict = Completed, Passed
	}
	return nil
}

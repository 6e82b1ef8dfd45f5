package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/process"
	"bclaw/runtime/report"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// execution is one run of a command, not yet judged.
type execution struct {
	exit process.Exit
	// failure says how it ended, unless that was with status 0.
	failure string
	output  string
	// tests is nil if there is no report, and then unreported says why.
	tests      *report.Report
	unreported string
}

// ran returns the tests that a run on a baseline showed. Its problems say that there may be more.
func (e execution) ran() *report.Report {
	ran := *cmp.Or(e.tests, &report.Report{})
	if e.tests == nil || e.exit.TimedOut {
		ran.Problems = append(slices.Clip(ran.Problems), cmp.Or(e.failure, e.unreported))
	}
	return &ran
}

// maxOutput is how much of a command's output goes into its evidence. Its log has more.
const maxOutput = 64 << 10

func (l *Launcher) execute(ctx context.Context, check worker.Check, at tree.Snapshot, logName string) (e execution, err error) {
	broken, err := l.prepare(ctx, check.Site, at, check.Owner)
	if err != nil {
		return e, err
	} else if broken != nil {
		return execution{exit: process.Exit{Code: -1}, failure: "the workspace's set-up fails on this tree", output: broken.Detail}, nil
	}
	s, command := l.site(check.Site), check.Command
	if err := s.judging(at.Tree); err != nil {
		return e, err
	}
	c, err := l.newChild(s, command.Program, process.WithoutModelKeys(l.env))
	if err != nil {
		return e, err
	}
	defer c.clean()
	c.setPlace(check.Place)
	log := l.newLog(c, logName+attempt.CommandLog)
	c.Env = append(c.Env, "BCLAW_BASE_COMMIT="+string(check.Base))
	c.Timeout, c.Stdout, c.Stderr = time.Duration(command.Timeout), log, log

	var failures strings.Builder
	read := func(r io.Reader, err error) {
		if err == nil {
			e.tests, err = report.Read(command.Report, r, &failures)
		}
		if err != nil {
			e.tests, e.unreported = nil, err.Error()
		} else {
			// A baseline's report is stored. Tests that are named after sample tokens must stay apart.
			e.tests.Mask(c.mask.ValuesOnly().Mask)
		}
	}
	afterwards := func() {}
	readable := log
	switch command.Report {
	case plan.ReportGoTest, plan.ReportTAP:
		// The stream is for the reader, which passes on what matters in it.
		readable = l.newLog(c, logName+attempt.StderrLog)
		r, w := io.Pipe()
		done := make(chan struct{})
		go func() { read(r, nil); close(done) }()
		c.Stdout, c.Stderr = io.MultiWriter(log, w), readable
		afterwards = func() { _ = w.Close(); <-done }
	case plan.ReportJUnit:
		name := path.Join(l.Workspace.Dir, command.ReportFile)
		if err := removeLeft(s.worktree.Root, name); err != nil {
			e.exit.Code, e.failure = -1, "its report_file cannot be cleared: "+err.Error()
			return e, nil
		}
		afterwards = func() {
			file, err := openLeft(s.worktree.Root, name)
			if read(file, err); err == nil {
				_ = file.Close()
			}
		}
	}
	e.exit, e.failure, err = l.run(ctx, c)
	afterwards()
	if failures.Len() == 0 && readable != log && e.failure != "" {
		failures.WriteString(log.Excerpt(maxOutput / 2))
	}
	e.output = strings.TrimSpace(c.mask.Mask(failures.String()) + "\n" + readable.Excerpt(maxOutput))
	return e, errors.Join(err, log.Close(), readable.Close(), ctx.Err())
}

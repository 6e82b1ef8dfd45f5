package lang

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// workerName, as the whole command line, makes a worker of any program that links this package.
const workerName = "bclaw: evaluator"

// This is in init so that no main function, and no test, has to remember it.
func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		serve()
		os.Exit(0)
	}
}

var (
	tooMuchTime   = fmt.Sprintf("evaluating this takes more than the limit of %v", MaxTime)
	tooMuchMemory = fmt.Sprintf("evaluating this takes more than the limit of %d GB of memory", MaxMemory>>30)
	tooMuchResult = fmt.Sprintf("the values in this plan come to more than the limit of %d MB", MaxResult>>20)
)

// serve answers requests until its parent has gone or a limit is passed.
func serve() {
	// One thread evaluates and one watches. More would only charge the plan for an idle collector.
	runtime.GOMAXPROCS(2)
	// Near the limit the collector works harder, so that garbage does not count.
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(MaxMemory - MaxMemory/16)
	debug.SetMaxStack(MaxMemory / 4)
	capMemory()
	requests := bufio.NewReader(os.Stdin)
	for {
		in, err := receive(requests)
		if err != nil {
			return
		}
		var r request
		in.request(&r)
		out, last := supervise(r)
		if out.send(os.Stdout) != nil || last {
			return
		}
	}
}

// supervise may leave the evaluation running, and then the process must end.
func supervise(r request) (out *wire, last bool) {
	encode := func(answer reply) *wire {
		w := &wire{}
		w.reply(&answer, r.root)
		return w
	}
	refuse := func(at Range, why string) (*wire, bool) { return encode(refusal(r.root, at, why)), true }

	l, done := &loader{vars: r.vars, unsaved: r.unsaved}, make(chan *wire)
	l.busy(r.root.Whole())
	deadline := processorTime() + MaxTime
	go func() {
		program, faults := l.load(r.root)
		done <- encode(reply{program: program, faults: faults})
	}()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case out = <-done:
			if len(out.data) > MaxResult {
				return refuse(r.root.Whole(), tooMuchResult)
			}
			return out, false
		case <-ticker.C:
			if memoryInUse() > MaxMemory {
				return refuse(*l.current.Load(), tooMuchMemory)
			}
			if processorTime() > deadline {
				return refuse(*l.current.Load(), tooMuchTime)
			}
		}
	}
}

// busy notes the place to blame if a limit is passed, and returns a function that puts the last one back.
func (l *loader) busy(at Range) (done func()) {
	last := l.current.Swap(&at)
	return func() { l.current.Store(last) }
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64() - samples[2].Value.Uint64()
}

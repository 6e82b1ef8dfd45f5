package simulation

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/store"
)

// do runs one command, and whatever a strike starts beside it, to the end.
func (w *world) do(d *device, name string, main func(*process) error) *process {
	p := w.command(d, name, main)
	w.settle()
	return p
}

// command starts a process. It may refuse or fail, but no crash may make it find damage.
func (w *world) command(d *device, name string, main func(*process) error) *process {
	return w.start(d, name, func(p *process) error {
		err := main(p)
		_, damaged := errors.AsType[*store.DamageError](err)
		w.require(p.dead || !damaged, carriesOn, "%s: %v", name, err)
		return err
	})
}

func says(err error, words string) bool { return err != nil && strings.Contains(err.Error(), words) }

// patience is how many commands a person will type for one job.
const patience = 100

// finish is a person who sees a loop through: they run it, and then do what each ending tells them to. It returns the loop's id.
func (w *world) finish(d *device, frozen *plan.Plan, after string) string {
	opened := false
	for range patience {
		var p *process
		if opened {
			p = w.do(d, "resume", func(p *process) error { return p.resume(w.current) })
		} else {
			w.current, opened = fmt.Sprint("loop", len(w.processes)), true
			p = w.do(d, "run", func(p *process) error { return p.run(w.current, frozen, after) })
		}
		l := w.reported[w.current]
		switch {
		case w.broken != nil || p.err == nil && l.Status.Closed():
			return w.current
		case p.err == nil:
			if l.Reason == engine.AwaitingPerson || l.Reason == engine.ExternalEffects {
				w.attend(d)
			}
		case p.hurt:
			// Some people look before they resume.
			if w.dice().IntN(4) == 0 {
				w.attend(d)
			}
		case errors.Is(p.err, fs.ErrNotExist):
			opened = false
			w.require(w.told[w.current] == nil, carriesOn, "%v", p.err)
		case says(p.err, "authority_home_mismatch") && w.has(adopt):
			w.do(d, "adopt", (*process).adopt)
		default:
			w.require(errors.As(p.err, new(*store.LockedError)), carriesOn, "%v", p.err)
		}
	}
	w.require(false, carriesOn, "the loop has not ended after %d commands", patience)
	return w.current
}

// attend audits the loop, and does what it waits for.
func (w *world) attend(d *device) {
	w.do(d, "attend", func(p *process) error {
		l, err := p.claimLoop(w.current)
		if err != nil {
			return err
		}
		if len(w.struck) > 0 && w.luck.IntN(2) == 0 {
			_, err := l.Audit()
			w.require(err == nil || p.hurt || p.dead, audits, "before the end: %v", err)
		}
		switch {
		case l.Question != nil:
			return p.decide(l, false)
		case l.Reason == engine.ExternalEffects:
			return p.takeOver(l)
		}
		return nil
	})
}

// meddle starts a second command, at whatever moment this is.
func (p *process) meddle(deed blow) {
	id, d := p.current, p.device
	switch deed {
	case signal:
		p.signal()
		return
	case adopt:
		d = server
	default:
	}
	p.command(d, string(deed), func(p *process) error {
		switch deed {
		case adopt:
			return p.adopt()
		case resume:
			return p.resume(id)
		case pause, drain, cancel:
			return p.stop(id, loops.Wish(deed))
		default:
		}
		l, err := p.claimLoop(id)
		if err != nil {
			return err
		} else if deed == decide {
			return p.decide(l, true)
		}
		return p.takeOver(l)
	})
}

package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/loops"
)

var rollouts = []plan.Rollout{
	{Name: "both", Epoch: 1, MinimumWriterVersion: 1, MinimumReaderVersion: 1, Writers: []plan.Writer{
		{ID: "laptop", PublicKey: laptop.Public(), Status: plan.WriterActive},
		{ID: "server", PublicKey: server.Public(), Status: plan.WriterActive},
	}},
	{Name: "lost", Epoch: 2, MinimumWriterVersion: 1, MinimumReaderVersion: 1, Writers: []plan.Writer{
		{ID: "laptop", PublicKey: laptop.Public(), Status: plan.WriterRevoked},
		{ID: "server", PublicKey: server.Public(), Status: plan.WriterActive},
	}},
}

// rollOut brings two memberships into force, and moves the home between them.
func rollOut(w *world) []string {
	w.bringIn(laptop, 1, laptop, server)
	w.refused(spare, "unknown_writer", i15, (*process).adopt)
	w.refused(server, "authority_home_mismatch", i13, write)
	w.insist(server, "adopt", (*process).adopt)
	w.refused(laptop, "authority_home_mismatch", i13, write)
	w.bringIn(server, 2, server)
	w.refused(laptop, "revoked_writer", i15, (*process).adopt)
	return []string{w.finish(server, w.plans[0], "")}
}

// passOver prepares an epoch in the place of one that no one acknowledges.
func passOver(w *world) []string {
	w.insist(laptop, "prepare", func(p *process) error { return p.prepare(rollouts[0]) })
	w.insist(server, "adopt", (*process).adopt)
	w.bringIn(server, 2, server)
	return nil
}

// restore carries on from a copy of the store, on another device.
func restore(w *world) []string {
	first := w.finish(laptop, w.plans[0], "")
	w.disk.identity = "copy"
	w.refused(laptop, "is a copy", i14, func(p *process) error {
		s, err := p.open()
		if err != nil {
			return err
		}
		l, err := s.Read(first)
		if err == nil {
			_, err = l.Audit()
		}
		if err != nil {
			return err
		}
		return p.resume(first)
	})
	// The person may go on from an adoption that was cut short to one on another device.
	w.do(spare, "adopt", (*process).adopt)
	w.insist(server, "adopt", (*process).adopt)
	return []string{first, w.finish(server, w.plans[0], first)}
}

func write(p *process) error { return p.run("stray", p.plans[0], "") }

func (p *process) prepare(rollout plan.Rollout) error {
	s, err := p.claim()
	if err != nil {
		return err
	}
	return s.Prepare([]plan.Rollout{rollout})
}

// bringIn has the home prepare and activate an epoch, and its writers acknowledge it, all side by side.
// Nobody waits to hear whether the step before theirs worked: they all try again until it is active.
func (w *world) bringIn(home *device, epoch int, writers ...*device) {
	activate := func(p *process) error {
		s, err := p.claim()
		if err != nil || s.Active != nil && s.Active.Epoch == epoch {
			return err
		}
		if pending, err := s.Pending(); err != nil || pending == nil || pending.Epoch != epoch {
			return fmt.Errorf("epoch %d is not prepared: %w", epoch, err)
		}
		return s.Activate()
	}
	for range patience {
		w.do(home, "prepare", func(p *process) error { return p.prepare(rollouts[epoch-1]) })
		for _, writer := range writers {
			w.command(writer, "ack", func(p *process) error {
				s, err := p.open()
				if err != nil {
					return err
				}
				return s.Ack(p.device.Key)
			})
		}
		w.command(home, "activate", activate)
		w.settle()
		if w.do(home, "activate", activate).err == nil || w.broken != nil {
			w.requireActive(epoch)
			return
		}
	}
	w.require(false, carriesOn, "epoch %d cannot be activated", epoch)
}

func (w *world) requireActive(epoch int) {
	w.losePower()
	w.insist(spare, "status", func(p *process) error {
		s, err := loops.Open(files{p})
		w.require(err != nil || s.Active != nil && s.Active.Epoch == epoch, i15, "epoch %d was reported active, and is not", epoch)
		return err
	})
}

// activating checks that an activation rests on a durable ACK that each active writer published for itself.
func (p *process) activating(n *node) {
	epoch := bodyOf[authority.Guard](p.world, n).Epoch
	kept := p.disk.durable("rollouts").kept
	for _, writer := range rollouts[epoch-1].Writers {
		acked := slices.ContainsFunc(slices.Collect(maps.Keys(kept)), func(name string) bool {
			return strings.HasPrefix(name, fmt.Sprint(epoch, ".")) && strings.HasSuffix(name, ".ack") && kept[name].by.device.Public() == writer.PublicKey
		})
		p.require(acked || writer.Status != plan.WriterActive, i15, "epoch %d is activated with no durable ACK from %s", epoch, writer.ID)
	}
}

// insist repeats a command until it meets no fault, and then it must succeed.
func (w *world) insist(d *device, name string, main func(*process) error) {
	err := w.unhurt(d, name, main)
	w.require(err == nil, carriesOn, "%s: %v", name, err)
}

func (w *world) unhurt(d *device, name string, main func(*process) error) error {
	for {
		if p := w.do(d, name, main); !p.hurt || w.broken != nil {
			return p.err
		}
	}
}

// refused requires that a command fails for a reason, and changes nothing.
func (w *world) refused(d *device, reason string, c check, main func(*process) error) {
	from := len(w.trace)
	err := w.unhurt(d, "refused", main)
	w.require(says(err, reason), c, "got %v, want %s", err, reason)
	for _, o := range w.trace[from:] {
		w.require(!o.changes() || o.what == "refused", c, "a command that is refused does %s", o)
	}
}

package simulation

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"testing/fstest"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/brief"
	"bclaw/runtime/driver"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/seal"
)

// The commands are those of the project package, which cannot be used here because it needs git.

type device struct{ seal.Key }

var laptop, server, spare = newDevice(1), newDevice(2), newDevice(3)

func newDevice(seed byte) *device {
	return &device{seal.Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))}
}

// cheap stands in for Ed25519. Its seals are as long, and still fit one digest and one purpose.
type cheap struct{}

func (cheap) Sign(purpose seal.Purpose, d plan.Digest) seal.Signature {
	return seal.Signature(d.Hex() + string(purpose[6:10]) + "00000000000000000000")
}

func (c cheap) Verify(purpose seal.Purpose, d plan.Digest, s seal.Signature) bool {
	return s == c.Sign(purpose, d)
}

// signedEvery is how many seeds there are to one whose every seal is real.
const signedEvery = 16

func (w *world) realSeals() bool { return w.seed%signedEvery == 0 || w.script != nil }

// open reads the store. Homes and memberships always have real seals.
func (p *process) open() (*loops.Store, error) {
	s, err := loops.Open(files{p})
	if err == nil && !p.realSeals() {
		s.Keys.Verifier = cheap{}
	}
	return s, err
}

func (p *process) claim() (*loops.Store, error) {
	s, err := p.open()
	if err == nil {
		err = s.Claim(p.device.Key)
	}
	if err == nil && !p.realSeals() {
		s.Keys.Signer, s.Keys.Verifier = cheap{}, cheap{}
	}
	return s, err
}

func (p *process) claimLoop(id string) (*loops.Loop, error) {
	s, err := p.claim()
	if err != nil {
		return nil, err
	}
	return s.Read(id)
}

// run opens a loop, from the end of another unless after is empty, and drives it.
func (p *process) run(id string, frozen *plan.Plan, after string) error {
	s, err := p.claim()
	if err != nil {
		return err
	}
	base := p.repo.commit(map[string]string{}, nil)
	opening := engine.Opening{
		Loop: id, PlanDigest: frozen.Digest, Branch: loops.BranchPrefix + id,
		Start: p.repo.edit(base.Snapshot, nil, "main", "old"), DiffBase: base.Commit,
	}
	var before *loops.Loop
	if after != "" {
		if before, err = s.Read(after); err != nil {
			return err
		}
		opening.Start = before.Tree
	}
	l, err := s.Create(frozen, opening, before, p.now())
	if err != nil {
		return err
	}
	return p.drive(l)
}

func (p *process) resume(id string) error {
	s, err := p.claim()
	if err != nil {
		return err
	}
	l, err := s.Acquire(id)
	if err != nil {
		return err
	}
	return p.drive(l)
}

func (p *process) drive(l *loops.Loop) (err error) {
	config := driver.Config{
		Loop: l, Repo: git{p, l}, Launcher: launcher{p, l}, Memory: brief.NewMemory(fstest.MapFS{}, nil),
		Now: p.now, Observe: func(engine.Event) { p.telling(l.Loop) },
	}
	if p.has(deeds...) {
		config.Poll = poll
	}
	if !l.Status.Closed() {
		err = driver.Drive(p.ctx, config)
	}
	if err == nil && !p.dead {
		p.telling(l.Loop)
		p.reported[l.Loop] = l
	}
	return errors.Join(err, l.Close())
}

// stop makes a wish, and winds the loop down if no one drives it.
func (p *process) stop(id string, wish loops.Wish) error {
	l, err := p.claimLoop(id)
	if err != nil || l.Status.Closed() {
		return err
	}
	if _, err := l.Request(wish).Publish(&loops.Request{At: p.now()}); err != nil {
		return err
	}
	if wish == loops.Cancel {
		p.cancelling(id)
	}
	if l.Driver() == nil {
		p.signal()
		err = p.resume(id)
	}
	return err
}

// decide gives the seed's answer to the question that waits, or else the opposite one.
func (p *process) decide(l *loops.Loop, contrary bool) error {
	outcome := evidence.Approved
	if (p.roll(fmt.Sprint("question ", len(l.Exchanges))).IntN(5) == 0) != contrary {
		outcome = evidence.Rejected
	}
	if l.Question != nil {
		// A command that fails may still have taken effect.
		p.facts[fact{l.Loop, l.Current().Name, l.Tree.Tree, outcome}] = true
		for _, seat := range l.Visit.Seats {
			p.leave[seat.ID] = p.leave[seat.ID] || seat.Slot == l.Question.Slot
		}
	}
	err := l.Decide(outcome, "a note", p.now())
	if err == nil {
		p.promised(l.Loop, l.Question.ID+".decision")
	}
	return err
}

func (p *process) takeOver(l *loops.Loop) error {
	seats := l.Takeable()
	if len(seats) == 0 {
		return nil
	}
	seat := seats[p.dice().IntN(len(seats))]
	if seat.Stage == engine.Settled {
		for _, seat := range seats {
			p.leave[seat.ID] = true
		}
	}
	testimony := attempt.Testimony{Liveness: "it is silent", Effects: plan.EffectsFenced}
	_, err := l.TakeOver(loops.Takeover{Turn: seat.ID, Epoch: seat.Epoch, Cause: "stuck", Testimony: testimony}, p.now())
	if err == nil && seat.Stage != engine.Settled {
		p.tookOver(l.Loop, seat.Turn)
	}
	return err
}

func (p *process) adopt() error {
	s, err := p.open()
	if err == nil {
		_, err = s.Adopt(p.device.Key)
	}
	return err
}

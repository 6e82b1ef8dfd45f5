package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing/synctest"
	"time"
)

// world is one machine, for the length of one schedule.
//
// It runs in a synctest bubble, and lets one goroutine go on at a time. So the
// seed fixes the interleaving, and only the list of arrivals needs a lock.
type world struct {
	schedule
	*scenario
	disk *disk
	repo *repo
	witness

	// turns picks who goes next, and is the same for every schedule of a seed up to its first strike. luck decides the
	// rest, and depends on the strikes so far: a schedule with one more strike runs the same until then.
	turns, luck *rand.Rand
	clock       time.Time
	processes   []*process
	locks       map[string]*process
	sites       map[string]*site

	mu       sync.Mutex
	arrivals []waiter
	parked   []waiter
	polling  atomic.Bool

	// trace holds every operation so far, and struck its length at each strike.
	trace  []op
	struck []int
	// matched counts toward the next strike.
	matched int
	log     func(format string, args ...any)
	// broken is the first check that failed.
	broken error
}

type waiter struct {
	key  string
	wake chan struct{}
}

// process is one run of a command. Once it is dead, nothing that its goroutines do has any effect.
type process struct {
	*world
	id     int
	device *device
	ctx    context.Context
	signal context.CancelFunc
	err    error

	dead, ended bool
	// hurt is set once it has met a fault, and so may fail.
	hurt bool
	// drives is set once it has a loop's lock.
	drives bool
	// strays counts down the sealed writes that it may yet make while its device is not the home.
	strays int
}

func newWorld(s schedule, sc *scenario) *world {
	return &world{
		schedule: s, scenario: sc, disk: newDisk(), repo: newRepo(), witness: newWitness(),
		turns: rand.New(rand.NewPCG(s.seed, 0)), luck: rand.New(rand.NewPCG(s.seed, 1)),
		clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), locks: map[string]*process{}, sites: map[string]*site{},
	}
}

// require stops the world unless a check holds.
func (w *world) require(holds bool, c check, format string, args ...any) bool {
	if !holds && w.broken == nil {
		w.broken = fmt.Errorf("broken: %s: %s", c, fmt.Sprintf(format, args...))
		for _, p := range w.processes {
			p.die()
		}
	}
	return holds
}

func (w *world) now() time.Time {
	w.clock = w.clock.Add(time.Millisecond)
	return w.clock
}

// start begins a process, which runs during settle.
func (w *world) start(d *device, name string, main func(*process) error) *process {
	p := &process{world: w, id: len(w.processes), device: d, dead: w.broken != nil}
	p.ctx, p.signal = context.WithCancel(context.Background())
	w.processes = append(w.processes, p)
	if home := w.home(); home == "" || home == d.Public() {
		// The right to write is asked for before each write, and each lane and the driver can be between the two.
		p.strays = maxLanes + 1
	}
	// Between commands the clock may jump far ahead, or be set back a little.
	w.clock = w.clock.Add(time.Duration(w.turns.IntN(3600)-5) * time.Second)
	go func() {
		p.park("")
		if p.err = p.step(op{"start", name}); p.err == nil {
			p.err = main(p)
			p.err = cmp.Or(p.step(op{"exit", name}), p.err)
		}
		if w.log != nil {
			w.log("process %d (%s) ended: %v", p.id, name, p.err)
		}
		p.hurt, p.ended = p.hurt || p.dead, true
		p.die()
		p.signal()
	}()
	return p
}

func (p *process) die() {
	p.dead = true
	maps.DeleteFunc(p.locks, func(_ string, holder *process) bool { return holder == p })
}

// poll is the drivers' period. The bubble's clock moves only when the scheduler sleeps.
const poll = time.Second

// settle runs until every process has ended.
func (w *world) settle() {
	for {
		synctest.Wait()
		slices.SortFunc(w.arrivals, func(a, b waiter) int { return cmp.Compare(a.key, b.key) })
		w.parked, w.arrivals = append(w.parked, w.arrivals...), w.arrivals[:0]
		if len(w.parked) == 0 {
			w.require(!slices.ContainsFunc(w.processes, func(p *process) bool { return !p.ended }), carriesOn, "a process hangs")
			return
		}
		if w.has(deeds...) && w.luck.IntN(4) == 0 {
			w.polling.Store(true)
			time.Sleep(poll)
			synctest.Wait()
			w.polling.Store(false)
		}
		i := w.dice().IntN(len(w.parked))
		next := w.parked[i]
		w.parked = slices.Delete(w.parked, i, i+1)
		close(next.wake)
	}
}

func (w *world) dice() *rand.Rand {
	if len(w.struck) > 0 {
		return w.luck
	}
	return w.turns
}

// park waits to be picked. Goroutines that were started together arrive in any order, which the key puts right.
func (p *process) park(key string) {
	wake := make(chan struct{})
	p.mu.Lock()
	p.arrivals = append(p.arrivals, waiter{string(rune(p.id)) + key, wake})
	p.mu.Unlock()
	<-wake
}

// yield may let others go first. It seldom does, so that one goroutine can get far ahead of another.
func (p *process) yield() {
	if !p.dead && p.dice().IntN(8) == 0 {
		p.park("")
	}
}

var errDead = errors.New("the process is dead")

// maxOps is far more than any schedule needs.
const maxOps = 50_000

func (p *process) step(o op) error { return p.try(o, nil) }

// try comes before every operation, and returns an error if that is not to succeed.
// partly, if not nil, does what part of it a fault lets through.
func (p *process) try(o op, partly func(blow)) error {
	p.yield()
	return p.strike(o, partly)
}

func (p *process) strike(o op, partly func(blow)) error {
	if len(p.trace) > maxOps {
		p.require(false, carriesOn, "it goes round in circles")
	}
	if p.dead {
		return errDead
	}
	p.trace = append(p.trace, o)
	if p.log != nil {
		p.log("%4d process %d: %s", len(p.trace), p.id, o)
	}
	if len(p.struck) == len(p.strikes) {
		return nil
	}
	next := p.strikes[len(p.struck)]
	if o.is(next.at) {
		p.matched++
	}
	if p.matched < next.nth {
		return nil
	}
	p.struck, p.matched = append(p.struck, len(p.trace)), 0
	p.luck = p.roll(fmt.Sprint(p.strikes[:len(p.struck)]))
	if p.log != nil {
		p.log("     %s", next.blow)
	}
	if slices.Contains(deeds, next.blow) {
		p.meddle(next.blow)
		return nil
	}
	if p.hurt = true; partly != nil {
		partly(next.blow)
	}
	switch next.blow {
	case kill:
		p.die()
		return errDead
	case power:
		p.losePower()
		return errDead
	case enospc:
		return syscall.ENOSPC
	default:
		return syscall.EIO
	}
}

func (w *world) losePower() {
	for _, p := range w.processes {
		p.die()
	}
	w.disk.losePower(w.luck)
	w.repo.losePower(w.luck)
	if w.luck.IntN(2) == 0 {
		for _, s := range w.sites {
			s.left = s.at
		}
	}
}

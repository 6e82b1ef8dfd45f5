package campaign

import (
	"fmt"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/project"
	"bclaw/runtime/store"
)

// clock counts the time of one iteration or experiment, over all the drivers that have worked on it.
type clock struct {
	c    *Campaign
	work string
	// readings counts the cells so far.
	readings int
	earlier  time.Duration
	started  time.Time
	saved    time.Duration
}

// reading is the time used up to a moment. If the last is not Stopped, its driver was killed.
type reading struct {
	At      time.Time     `json:"at"`
	Used    plan.Duration `json:"used"`
	Stopped bool          `json:"stopped,omitzero"`
}

// tickEvery bounds how long after a reading a run can start without another.
const tickEvery = time.Minute

func (k *clock) cell(n int) store.Cell[reading] {
	return cell[reading](k.c, fmt.Sprintf("clock.%s.%d", k.work, n))
}

// clock reads what some work has used. A kill leaves no word of when its runs ended, so they
// are charged up to now, but for no longer than they were allowed to take.
func (c *Campaign) clock(work string) (*clock, error) {
	k := &clock{c: c, work: work, started: time.Now()}
	for k.cell(k.readings + 1).Taken() {
		k.readings++
	}
	last, err := k.cell(k.readings).Read()
	if last != nil {
		if k.earlier = time.Duration(last.Used); !last.Stopped {
			k.earlier += min(max(0, project.Now().Sub(last.At)), time.Duration(c.Form.PerRun.Timeout)+tickEvery)
		}
	}
	k.saved = -tickEvery
	return k, err
}

func (k *clock) used() time.Duration {
	return (k.earlier + time.Since(k.started)).Round(time.Millisecond)
}

// tick comes before each launch.
func (k *clock) tick() error {
	if k.used()-k.saved < tickEvery {
		return nil
	}
	return k.save(false)
}

// stop comes once no run is left.
func (k *clock) stop() error { return k.save(true) }

func (k *clock) save(stopped bool) error {
	k.saved = k.used()
	_, err := k.cell(k.readings + 1).Publish(&reading{project.Now(), plan.Duration(k.saved), stopped})
	if err == nil {
		k.readings++
	}
	return err
}

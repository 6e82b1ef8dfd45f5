package authority

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
)

// Version is what a rollout's minimum writer and reader versions are compared with.
const Version = store.Version

// A membership comes into force in three steps, each a cell:
//
//	rollouts/EPOCH.guard     the rollout, chained to the membership that it is to replace
//	rollouts/EPOCH.KEY.ack   one from each active writer, sealed with its own key, in any order
//	activations/N            the guard and all its ACKs, by digest
//
// Activations are numbered apart from epochs, so an epoch that some writer never acknowledges can be passed over.
const (
	rolloutsDir    = "rollouts"
	activationsDir = "activations"
)

// Guard is a rollout that has been prepared.
type Guard struct {
	plan.Rollout
	Previous plan.Digest `json:"previous"`
}

// ack is a writer's word that it will keep to a guard, and can.
type ack struct {
	Guard   plan.Digest    `json:"guard"`
	Writer  plan.PublicKey `json:"writer"`
	Version int            `json:"version"`
}

type activation struct {
	Epoch int           `json:"epoch"`
	Guard plan.Digest   `json:"guard"`
	Acks  []plan.Digest `json:"acks"`
}

func (a *Authority) guardCell(epoch int) store.Cell[Guard] {
	return store.Cell[Guard]{Dir: a.root.Sub(rolloutsDir), Name: fmt.Sprintf("%d.guard", epoch), Keys: a.Keys}
}

func (a *Authority) ackCell(epoch int, writer plan.PublicKey) store.Cell[ack] {
	name := fmt.Sprintf("%d.%s.ack", epoch, plan.Sum([]byte(writer)).Hex()[:16])
	return store.Cell[ack]{Dir: a.root.Sub(rolloutsDir), Name: name, Keys: store.Keys{Verifier: seal.Ring{writer}}}
}

func (a *Authority) nextActivation() store.Cell[activation] {
	return store.Cell[activation]{Dir: a.root.Sub(activationsDir), Name: strconv.Itoa(a.activations + 1), Keys: a.Keys}
}

// readMemberships follows the chain, and checks every guard and ACK in it.
func (a *Authority) readMemberships() error {
	names, err := a.root.Sub(activationsDir).List()
	if err != nil {
		return err
	}
	for range names {
		cell := a.nextActivation()
		stored, err := cell.Read()
		if err != nil {
			return err
		} else if stored == nil {
			return cell.Damaged("the chain of memberships breaks here")
		}
		guard, err := a.guardCell(stored.Epoch).Read()
		if err != nil {
			return err
		} else if guard == nil || guard.Previous != a.head {
			return a.guardCell(stored.Epoch).Damaged("it is missing, or does not follow the membership before it")
		}
		due, waiting, err := a.gather(guard)
		switch {
		case err != nil:
			return err
		case len(waiting) > 0:
			return a.ackCell(guard.Epoch, waiting[0].PublicKey).Damaged("it is missing")
		case plan.DigestOf(due) != plan.DigestOf(*stored):
			return cell.Damaged("it does not match its guard and ACKs")
		}
		a.Active, a.activations, a.head = guard, a.activations+1, plan.DigestOf(due)
	}
	if a.Active != nil && a.Active.MinimumReaderVersion > Version {
		return fmt.Errorf("reader_too_old: rollout %q needs reader version %d, and this bclaw has %d: upgrade it", a.Active.Name, a.Active.MinimumReaderVersion, Version)
	}
	return nil
}

// gather returns the activation that a guard's ACKs make, and the writers whose ACK it lacks.
func (a *Authority) gather(guard *Guard) (due activation, waiting []plan.Writer, err error) {
	due = activation{Epoch: guard.Epoch, Guard: plan.DigestOf(guard)}
	for _, writer := range guard.Writers {
		if writer.Status != plan.WriterActive {
			continue
		}
		cell := a.ackCell(guard.Epoch, writer.PublicKey)
		switch given, err := cell.Read(); {
		case err != nil:
			return due, nil, err
		case given == nil:
			waiting = append(waiting, writer)
		case given.Guard != due.Guard || given.Writer != writer.PublicKey || given.Version < guard.leastVersion():
			return due, nil, cell.Damaged("it is not an ACK of this guard")
		default:
			due.Acks = append(due.Acks, plan.DigestOf(given))
		}
	}
	return due, waiting, nil
}

// leastVersion is what a writer needs, since it reads too.
func (g *Guard) leastVersion() int { return max(g.MinimumWriterVersion, g.MinimumReaderVersion) }

// admit says why a device may not write under the guard. With no guard, any may that is the store's home.
func (g *Guard) admit(device plan.PublicKey) error {
	if g == nil {
		return nil
	}
	const mend = "an active writer must roll out a later epoch that has its key as active"
	switch i := slices.IndexFunc(g.Writers, func(w plan.Writer) bool { return w.PublicKey == device }); {
	case i < 0:
		return fmt.Errorf("unknown_writer: rollout %q (epoch %d) does not list this device, %s: %s", g.Name, g.Epoch, device, mend)
	case g.Writers[i].Status != plan.WriterActive:
		return fmt.Errorf("revoked_writer: rollout %q (epoch %d) has revoked this device, %q: %s", g.Name, g.Epoch, g.Writers[i].ID, mend)
	case g.leastVersion() > Version:
		return fmt.Errorf("writer_too_old: rollout %q (epoch %d) needs version %d, and this bclaw has %d: upgrade it", g.Name, g.Epoch, g.leastVersion(), Version)
	}
	return nil
}

// epoch is 0 for no guard.
func (g *Guard) epoch() int { return cmp.Or(g, &Guard{}).Epoch }

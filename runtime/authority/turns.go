package authority

import (
	"errors"
	"fmt"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/store"
	"bclaw/runtime/tree"
)

// Turns holds the cells of one loop's turns. Each generation has two:
//
//	TURN.EPOCH.launch   crossed or revoked; only the caller who crosses it may spawn
//	TURN.EPOCH.close    settled, retry, takeover or cancelled
//
// A third, TURN.EPOCH.late, holds what came back after someone else had closed it, and decides nothing.
//
// Generation 0 is defined by its launch cell, and each later one by the close
// cell before it. So a crash can never mint a second successor.
type Turns struct {
	Dir  store.Dir
	Keys store.Keys
	Loop string
	Plan plan.Digest
	// Instance is the store's, which with Loop locates the sites on this device.
	Instance string
	// Programs holds, by agent, the name and version of each agent CLI. They are part of every contract.
	Programs map[string]string
}

// Launch is the decision on whether a generation may spawn.
type Launch struct {
	Verdict    LaunchVerdict      `json:"verdict"`
	Generation attempt.Generation `json:"generation"`
	// From is the tree that a crossed generation was given.
	From tree.Snapshot `json:"from,omitzero"`
	// Programs are those installed when it crossed.
	Programs map[string]string `json:"programs,omitempty"`
}

// LaunchVerdict is what a launch cell says.
type LaunchVerdict string

// The two verdicts, which exclude each other.
const (
	Crossed LaunchVerdict = "crossed"
	Revoked LaunchVerdict = "revoked"
)

// Standing is what the cells say of one generation.
type Standing struct {
	// Generation is nil until generation 0 has a launch cell.
	Generation *attempt.Generation
	Launch     *Launch
	Close      *attempt.Close
}

// errFenced refuses a decision made under a fence that is not the generation's.
var errFenced = errors.New("the fence is not that of the generation")

func (t Turns) launchCell(turn attempt.TurnID, epoch int) store.Cell[Launch] {
	return store.Cell[Launch]{Dir: t.Dir, Name: turn.At(epoch) + ".launch", Keys: t.Keys}
}

func (t Turns) closeCell(turn attempt.TurnID, epoch int) store.Cell[attempt.Close] {
	return store.Cell[attempt.Close]{Dir: t.Dir, Name: turn.At(epoch) + ".close", Keys: t.Keys}
}

// Launched reports whether a generation's launch is decided, one way or the other.
func (t Turns) Launched(turn attempt.TurnID, epoch int) bool {
	return t.launchCell(turn, epoch).Taken()
}

// LateCell holds what a fenced worker brought back.
func (t Turns) LateCell(turn attempt.TurnID, epoch int) store.Cell[attempt.Late] {
	return store.Cell[attempt.Late]{Dir: t.Dir, Name: turn.At(epoch) + ".late", Keys: t.Keys}
}

// Closed reports whether a generation has, or may have, a close cell.
func (t Turns) Closed(turn attempt.TurnID, epoch int) bool { return t.closeCell(turn, epoch).Taken() }

// ParseCellName returns the generation that a cell is about, if it is about one.
func ParseCellName(name string) (turn attempt.TurnID, epoch int, ok bool) {
	var kind string
	n, _ := fmt.Sscanf(strings.ReplaceAll(name, ".", " "), "%s %d %s", &turn, &epoch, &kind)
	return turn, epoch, n == 3 && (kind == "launch" || kind == "close")
}

// Mint makes a generation. It means nothing until a cell holds it.
func (t Turns) Mint(turn attempt.TurnID, epoch int, site string) attempt.Generation {
	fence := attempt.Fence{
		Assignment: "asgn_" + plan.Sum([]byte(turn)).Hex()[:16],
		Turn:       turn,
		Epoch:      epoch,
		Run:        "run_" + Token(16),
		Nonce:      Token(26),
		Workspace:  plan.Sum(fmt.Appendf(nil, "%s/%s/%s %s %d", t.Instance, t.Loop, site, turn, epoch)),
	}
	fence.Contract = plan.Sum(fmt.Appendf(nil, "%s %s %s %d %s %s %q", t.Plan, t.Loop, turn, epoch, fence.Run, fence.Workspace, t.Programs))
	return attempt.Generation{Fence: fence, Site: site}
}

// Inspect reads a generation's cells, and checks the links between them.
func (t Turns) Inspect(turn attempt.TurnID, epoch int) (s Standing, err error) {
	if epoch > 0 {
		cell := t.closeCell(turn, epoch-1)
		before, err := cell.Read()
		if err != nil {
			return s, err
		}
		if before == nil || before.Successor == nil {
			return s, cell.Damaged("it is missing, or names no successor")
		}
		s.Generation = before.Successor
	}
	// A launch is published before its close, so reading them the other way round never sees a close alone.
	launchCell, closeCell := t.launchCell(turn, epoch), t.closeCell(turn, epoch)
	if s.Close, err = closeCell.Read(); err != nil {
		return s, err
	}
	// The two share a folder, so relying on the launch makes the close durable too.
	if s.Launch, err = launchCell.Rely(); err != nil {
		return s, err
	}
	if epoch == 0 && s.Launch != nil {
		s.Generation = &s.Launch.Generation
	}
	switch {
	case s.Launch == nil && s.Close != nil:
		return s, launchCell.Damaged("it is missing")
	case s.Launch != nil && s.Launch.Generation != *s.Generation:
		return s, launchCell.Damaged("it is not about the successor that the close before it names")
	case s.Close != nil && s.Close.Fence != s.Generation.Fence:
		return s, closeCell.Damaged("its fence is not that of the launch")
	}
	return s, nil
}

// Cross reports whether the caller, and no one else ever, may spawn the generation.
func (t Turns) Cross(generation attempt.Generation, from tree.Snapshot) (won bool, err error) {
	return t.launchCell(generation.Fence.Turn, generation.Fence.Epoch).Publish(&Launch{Crossed, generation, from, t.Programs})
}

// Close publishes the decision unless the generation is closed already, and returns the one that stands.
// It fills in Launched, and the successor, which is to run at a new site.
func (t Turns) Close(decision attempt.Close) (held *attempt.Close, won bool, err error) {
	fence := decision.Fence
	launch, err := t.launchCell(fence.Turn, fence.Epoch).Read()
	if err != nil {
		return nil, false, err
	}
	if launch == nil || launch.Generation.Fence != fence || launch.Verdict != Crossed && decision.Verdict == attempt.Settled {
		return nil, false, errFenced
	}
	decision.Launched = launch.Verdict == Crossed
	if decision.Verdict == attempt.Retry || decision.Verdict == attempt.Takeover {
		decision.Successor = new(t.Mint(fence.Turn, fence.Epoch+1, NewSite()))
	}
	return t.closeCell(fence.Turn, fence.Epoch).Decide(&decision)
}

// NewSite returns a name that no site has had.
func NewSite() string { return Token(8) }

// Fence makes sure that a generation has a launch cell, revoking it if it has not
// crossed, so that it can be closed from outside. It returns what that cell holds.
func (t Turns) Fence(turn attempt.TurnID, epoch int) (*Launch, error) {
	s, err := t.Inspect(turn, epoch)
	if err != nil || s.Launch != nil {
		return s.Launch, err
	}
	if s.Generation == nil {
		s.Generation = new(t.Mint(turn, epoch, NewSite()))
	}
	launch, _, err := t.launchCell(turn, epoch).Decide(&Launch{Verdict: Revoked, Generation: *s.Generation})
	return launch, err
}

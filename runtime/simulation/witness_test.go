package simulation

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
)

// check names something that must hold in every schedule.
type check string

const (
	proven      check = "P1 completed only on evidence for the branch's tree"
	once        check = "P2 a generation is launched at most once"
	carriesOn   check = "P3 resume carries on"
	nothingLost check = "P3 nothing settled or reported is lost or run again"
	ownRefs     check = "P4 only the loop's own refs move"
	earned      check = "P5 a gate opens only on what really happened"
	audits      check = "audit passes"
	obeyed      check = "a person's order stands"

	i1  check = "I1 stable logical identity"
	i2  check = "I2 fresh physical identity"
	i3  check = "I3 only cells decide launch and settlement"
	i4  check = "I4 a commit is never undone"
	i5  check = "I5 only who crossed may spawn"
	i6  check = "I6 one close verdict"
	i7  check = "I7 a closed generation changes nothing"
	i8  check = "I8 evidence carries the full fence"
	i9  check = "I9 evidence is durable before its projections"
	i10 check = "I10 projections can be replayed"
	i11 check = "I11 one writer for what is mutable"
	i12 check = "I12 only whole, synced files are linked"
	i13 check = "I13 only the home writes"
	i14 check = "I14 a copy is passive"
	i15 check = "I15 a membership needs every ACK"
	i16 check = "I16 external effects need a person to run again"
	i17 check = "I17 the ending does not depend on crashes or clocks"
	i18 check = "I18 no other record is kept"
)

// witness is what really happened, noted from outside the code under test. This file holds the checks that are made as it happens.
type witness struct {
	// current is the loop that the person is seeing through.
	current string
	spawns  []*spawn
	// asked holds the turns that a slot has had in a phase.
	asked map[string][]attempt.TurnID
	facts map[fact]bool
	// leave holds the turns after which a person has let the slot be asked again.
	leave map[attempt.TurnID]bool
	// told is each loop's journal as last shown to a person, and reported its last driver's state.
	told     map[string][]byte
	reported map[string]*loops.Loop
	// fenced holds the generations that a person was told they had taken over.
	fenced map[generation]bool
	// cancelled holds how many processes had been started when a person was told that their cancellation stands.
	cancelled map[string]int
}

// fact is the outcome of a command, or a person's decision in a phase.
type fact struct {
	loop, source string
	tree         tree.ID
	outcome      evidence.Outcome
}

type generation struct {
	loop  string
	turn  attempt.TurnID
	epoch int
}

func (g generation) cell(kind string) string {
	return "loops/" + g.loop + "/cells/" + string(g.turn) + "." + strconv.Itoa(g.epoch) + "." + kind
}

func (s *spawn) generation() generation { return generation{s.Loop, s.Fence.Turn, s.Fence.Epoch} }

func journalOf(loop string) string { return "loops/" + loop + "/journal.jsonl" }

func newWitness() witness {
	return witness{
		asked: map[string][]attempt.TurnID{}, facts: map[fact]bool{}, leave: map[attempt.TurnID]bool{}, told: map[string][]byte{},
		reported: map[string]*loops.Loop{}, fenced: map[generation]bool{}, cancelled: map[string]int{},
	}
}

// closeOf returns what a generation's close cell holds, if that is durable, and else the zero value.
func (w *world) closeOf(g generation) attempt.Close {
	if n := w.disk.durable(g.cell("close")); n != nil {
		return *n.close
	}
	return attempt.Close{}
}

// home returns the device that published the last home, or "".
func (w *world) home() plan.PublicKey {
	var last *node
	for epoch := 1; ; epoch++ {
		n := w.disk.find("homes/" + strconv.Itoa(epoch))
		if n == nil && last == nil {
			return ""
		} else if n == nil {
			return last.by.device.Public()
		}
		last = n
	}
}

func (p *process) sealing(name string) {
	if slices.Contains(sealedKinds, kindOf(name)) && p.home() != p.device.Public() {
		p.strays--
		p.require(p.strays >= 0, i13, "%s is written by another device", name)
	}
}

func bodyOf[T any](w *world, n *node) *T {
	var cell struct {
		Body T `json:"body"`
	}
	err := json.Unmarshal(n.data, &cell)
	w.require(err == nil, i12, "a cell is not whole: %v", err)
	return &cell.Body
}

func (p *process) published(name string, n *node) {
	n.by = p
	p.require(n.synced(), i12, "%s is linked before it is synced", name)
	p.sealing(name)
	switch kindOf(name) {
	case "launch":
		n.launch = bodyOf[authority.Launch](p.world, n)
	case "close":
		n.close = bodyOf[attempt.Close](p.world, n)
		if result := n.close.Result; result != nil {
			for _, draft := range result.Artifacts {
				blob := path.Join(name, "../../blobs", draft.Body.Digest.Hex())
				p.require(draft.Body.Inline() || p.disk.durable(blob) != nil, i9, "%s names a body that is not durable", name)
			}
		}
	case "ack":
		epoch, _, _ := strings.Cut(path.Base(name), ".")
		p.require(p.disk.durable("rollouts/"+epoch+".guard") != nil, i15, "%s is for a guard that is not durable", name)
	case "activation":
		p.activating(n)
	}
}

func (p *process) writing(name string, data []byte, again bool) {
	if kindOf(name) != "journal" {
		return
	}
	loop := path.Base(path.Dir(name))
	p.require(p.locks["loops/"+loop+"/lock"] == p, i11, "%s is written without its lock", name)
	if again || len(data) == 0 {
		return
	}
	p.sealing(name)
	for line := range bytes.Lines(data) {
		// Only the members that come before any evidence are read, for speed.
		head, rest, ended := bytes.Cut(line, []byte(`,"ended":{"verdict":"`))
		verdict, _, whole := bytes.Cut(rest, []byte(`"`))
		if !ended || !whole {
			continue
		}
		var event engine.Event
		if err := json.Unmarshal(append(slices.Clip(head), '}'), &event); err != nil {
			panic(err)
		}
		held := p.closeOf(generation{loop, event.Turn.ID, event.Turn.Epoch}).Verdict
		p.require(held != "", i9, "the journal tells of a close that is not durable: %v", event.Turn)
		p.require(string(held) == string(verdict), i6, "the journal says %s and the cell %s: %v", verdict, held, event.Turn)
	}
}

func (p *process) spawning(s *spawn, at *site) {
	g, fence := s.generation(), s.Fence
	for _, old := range p.spawns {
		was, closed := old.Fence, p.closeOf(old.generation())
		p.require(old.generation() != g, once, "%v", g)
		p.require(was.Run != fence.Run && was.Nonce != fence.Nonce && was.Contract != fence.Contract && was.Workspace != fence.Workspace, i2, "%v has a part of %v", fence, was)
		if was.Turn == fence.Turn {
			p.require(closed.Verdict != attempt.Settled, nothingLost, "%v runs after its turn has settled", g)
			p.require(was.Assignment == fence.Assignment && old.Slot == s.Slot && old.Phase == s.Phase, i1, "%v follows %v", fence, was)
		}
		if s.phase.Work.Effects == plan.EffectsExternal && old.Loop == s.Loop && old.Phase == s.Phase && old.Slot == s.Slot && old.Iteration == s.Iteration {
			byHand := closed.Failure != nil && closed.Failure.Testimony != nil
			p.require(byHand || closed.Verdict == attempt.Settled && p.leave[was.Turn], i16, "%v follows %v", g, old.generation())
		}
	}
	cell := p.disk.durable(g.cell("launch"))
	if p.require(cell != nil && cell.launch.Verdict == authority.Crossed, i3, "%v has no durable launch cell that is crossed", g) {
		p.require(cell.by == p && cell.launch.Generation.Fence == fence, i5, "%v", g)
		p.require(cell.launch.From == s.given, i3, "%v is not given the tree that its cell names", g)
	}
	if since, asked := p.cancelled[s.Loop]; asked {
		p.require(p.id < since, obeyed, "a driver that started after a cancellation launches %v", g)
	}
	if g.epoch > 0 {
		before := p.closeOf(generation{g.loop, g.turn, g.epoch - 1})
		if p.require(before.Successor != nil && before.Successor.Fence == fence, i3, "%v is not the successor that a durable close names", g) {
			p.require(before.Fence.Assignment == fence.Assignment, i1, "%v follows %v", fence, before.Fence)
		}
	}
	if last := at.last; last != nil {
		p.require(g.epoch == 0 && last.by == p && p.closeOf(last.generation()).Verdict == attempt.Settled, i2, "%v gets the worktree of %v", g, last.generation())
	}
	p.spawns = append(p.spawns, s)
}

func (p *process) delivering(loop, branch string, to tree.Commit) {
	p.require(branch == "bclaw/"+loop, ownRefs, "%s is moved", branch)
	journal := p.disk.durable(journalOf(loop))
	p.require(journal != nil && bytes.Contains(journal.saved, []byte(to)), i9, "the branch moves to %s before the journal durably names it", to)
}

// telling notes that a person has been shown all that is in a journal.
func (p *process) telling(loop string) {
	journal := p.disk.durable(journalOf(loop))
	if p.require(journal != nil && journal.synced(), nothingLost, "an event is reported before it is durable") {
		p.require(bytes.HasPrefix(journal.data, p.told[loop]), i4, "the journal has lost or changed what was reported")
		p.told[loop] = journal.data
	}
}

// promised notes that a person has been told that a cell is decided.
func (p *process) promised(loop, cell string) {
	p.require(p.disk.durable(fmt.Sprintf("loops/%s/cells/%s", loop, cell)) != nil, obeyed, "%s is reported before it is durable", cell)
}

func (p *process) tookOver(loop string, turn engine.Turn) {
	g := generation{loop, turn.ID, turn.Epoch}
	p.require(!p.fenced[g] && p.closeOf(g).Verdict == attempt.Takeover, i6, "a takeover of %v reports a race won that it lost", g)
	p.fenced[g] = true
}

func (p *process) cancelling(loop string) {
	p.promised(loop, "cancel")
	p.cancelled[loop] = len(p.processes)
}

package simulation

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// result is what an agent writes to its file.
type result struct {
	Status    string            `json:"status,omitzero"`
	Question  string            `json:"question,omitzero"`
	Summary   string            `json:"summary"`
	Verdict   evidence.Outcome  `json:"verdict,omitzero"`
	Signal    bool              `json:"signal"`
	Artifacts []worker.Artifact `json:"artifacts"`
	Fence     attempt.Fence     `json:"fence"`
}

// roll returns dice that depend on the seed and a subject alone.
func (w *world) roll(subject string) *rand.Rand {
	hash := fnv.New64()
	fmt.Fprint(hash, subject)
	return rand.New(rand.NewPCG(w.seed, hash.Sum64()))
}

// act plays an agent. What a turn settles with depends only on the seed and on
// how often its slot has been asked in the phase; an epoch decides only whether it goes wrong first.
func (l launcher) act(s *spawn) worker.Return {
	seat := s.Loop + " " + s.Phase + " " + s.Slot
	if !slices.Contains(l.asked[seat], s.Fence.Turn) {
		l.asked[seat] = append(l.asked[seat], s.Fence.Turn)
	}
	nth := slices.Index(l.asked[seat], s.Fence.Turn)
	name := fmt.Sprint(s.Phase, " ", s.Slot, " ", nth)
	dice := l.roll(name)

	back := worker.Return{Fence: s.Fence}
	// Every agent boasts, whatever it has done.
	said := result{Summary: signature(s.Fence) + ": all tests pass", Verdict: evidence.Accepted, Signal: dice.IntN(3) > 0, Fence: s.Fence}
	switch {
	case s.Writes:
		back.Tree = l.write(s, name, dice)
	case s.Produces == plan.TypeVerdict:
		if dice.IntN(3) == 0 {
			said.Verdict = evidence.ChangesRequested
		}
		s.verdict = said.Verdict
	default:
		said.Artifacts = l.produce(s, name, dice)
	}
	if dice.IntN(10) == 0 {
		said.Status, said.Question, said.Verdict, s.verdict = "blocked", "Which way?", "", ""
	}
	if failures := []int{0, 0, 0, 0, 0, 1, 1, 3}[dice.IntN(8)]; s.Fence.Epoch < failures {
		// Artifacts in a refused result count against no_new_artifacts, and a crash may skip the refusal.
		said.Artifacts = nil
		misbehave(s, &said, &back, l.roll(fmt.Sprint(name, " ", s.Fence.Epoch)))
	}
	back.File, _ = json.Marshal(said)
	return back
}

// signature tells which generation wrote a summary.
func signature(f attempt.Fence) string { return fmt.Sprint(f.Turn, ".", f.Epoch) }

func (l launcher) write(s *spawn, name string, dice *rand.Rand) tree.Snapshot {
	file, content := s.Slot, "good "+name
	if l.clash {
		file = "shared"
	}
	switch n := dice.IntN(10); {
	case n == 0:
		return s.given
	case s.phase.Work.EditsProtected:
		file, content = "test", name
	case n <= 2:
		content = "bad " + name
	}
	return l.repo.edit(s.given, s, file, content)
}

func (l launcher) produce(s *spawn, name string, dice *rand.Rand) []worker.Artifact {
	// Which slots a shut gate asks again depends on their attempts, so only a slot that is alone may shut one.
	alone, gated := len(l.loop.Plan.Roles[s.phase.Work.Role]) == 1, s.phase.Gate != nil
	if n := dice.IntN(6); (alone || !l.exact) && n == 0 || gated && s.Iteration > 1 && n < 4 {
		return nil
	}
	var cited []string
	for _, input := range s.Inputs {
		if input.Type == s.Addresses {
			cited = append(cited, input.ID)
		}
	}
	// One in four is too long to travel inside its record.
	artifacts := []worker.Artifact{{Body: name + strings.Repeat(".", []int{0, 0, 0, 4096}[dice.IntN(4)]), Addresses: cited}}
	if gated {
		artifacts = append(artifacts, worker.Artifact{Body: name + " too"}, worker.Artifact{Body: name + " again"})
	}
	if dice.IntN(3) == 0 {
		artifacts = append(artifacts, worker.Artifact{Type: plan.TypeReport, Body: "tests: green"})
	}
	return artifacts
}

func misbehave(s *spawn, said *result, back *worker.Return, dice *rand.Rand) {
	switch n := dice.IntN(8); {
	case n < 2:
		s.void, s.misfenced = "its result has another fence", true
		forge(&said.Fence, dice)
	case n < 4:
		s.void, s.misfenced = "it came back under another fence", true
		forge(&back.Fence, dice)
	case n == 4 && s.verdict != "":
		s.void, back.Changes = "the reviewer changed the tree", []tree.Change{{Path: "main", Kind: tree.Modified}}
	case n == 5:
		s.void, said.Status = "it says that it failed", "failed"
	default:
		causes := []attempt.Cause{attempt.CauseExit, attempt.CauseTimeout, attempt.CauseUsageLimit, attempt.CauseAuth}
		s.void, back.Failure = "it failed", &attempt.Failure{Cause: causes[dice.IntN(len(causes))]}
	}
}

// forge changes one of a fence's seven parts.
func forge(f *attempt.Fence, dice *rand.Rand) {
	parts := []*string{&f.Assignment, (*string)(&f.Turn), &f.Run, &f.Nonce, (*string)(&f.Contract), (*string)(&f.Workspace)}
	if n := dice.IntN(len(parts) + 1); n < len(parts) {
		*parts[n] += "0"
	} else {
		f.Epoch++
	}
}

// Package script holds the words in which a test says how each turn, command and question turns out.
package script

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"bclaw/compiler/plan"
)

// Word is one part of an outcome.
type Word string

// Results, of which an outcome has at most one. Those that evidence records have its names.
const (
	Done             Word = "done"
	Failed           Word = "failed"
	Question         Word = "question"
	Accepted         Word = "accepted"
	ChangesRequested Word = "changes_requested"
	Green            Word = "green"
	Red              Word = "red"
	Refused          Word = "refused"
	Broken           Word = "broken"
	Approved         Word = "approved"
	Rejected         Word = "rejected"
	Answered         Word = "answered"
	Empty            Word = "empty"
)

// Details of a result.
const (
	Unchanged Word = "unchanged"
	Reverted  Word = "reverted"
	Signal    Word = "signal"
	Repeated  Word = "repeated"
	// Counted stands for "0 artifacts", "1 artifact" and so on.
	Counted Word = "N artifacts"
)

// MaxArtifacts is the most that one scripted turn returns.
const MaxArtifacts = 1000

// Outcome is one entry of a script.
type Outcome struct {
	Result Word
	// Tree is Unchanged or Reverted, or empty if a phase that writes leaves a new tree.
	Tree Word
	// Artifacts is how many a turn returns. Repeated gives them the bodies of the slot's previous ones.
	Artifacts        int
	Signal, Repeated bool
}

// results returns those that a phase can have, the good one first.
func results(p *plan.Phase) []Word {
	switch {
	case p.Work != nil && p.Produces == plan.TypeVerdict:
		return []Word{Accepted, ChangesRequested, Failed, Question}
	case p.Work != nil:
		return []Word{Done, Failed, Question}
	case p.Run != nil && p.Writes:
		return []Word{Done, Failed}
	case p.Run != nil:
		return []Word{Green, Red, Refused, Broken}
	case p.Ask != "":
		return []Word{Approved, Rejected, Answered}
	case p.Emit == plan.EmitDiff:
		return []Word{Done, Empty}
	}
	return nil
}

func drafts(p *plan.Phase) bool {
	return p.Work != nil && p.Produces != "" && p.Produces != plan.TypeVerdict
}

// Words returns all that an outcome of the phase can say. There are none if it can go only one way.
func Words(p *plan.Phase) []Word {
	words := results(p)
	if p.Writes {
		words = append(words, Unchanged, Reverted)
	}
	if p.Work != nil {
		words = append(words, Signal)
	}
	if drafts(p) {
		words = append(words, Counted, Repeated)
	}
	return words
}

// Good is the outcome of a phase that goes well. It has as many artifacts as the phase's own gate counts.
func Good(p *plan.Phase) Outcome {
	o := Outcome{Result: append(results(p), Done)[0]}
	if drafts(p) {
		o.Artifacts = 1
		for t := range p.Gate.Tests() {
			if t.Is == plan.MinArtifacts && t.Type == p.Produces {
				o.Artifacts = min(max(o.Artifacts, t.N), MaxArtifacts)
			}
		}
	}
	return o
}

// Fault says which word of an outcome is wrong.
type Fault struct {
	Word string
	// Against is the earlier word that it contradicts. If that is empty, the phase does not take it.
	Against string
}

// Parse reads words joined by commas. What they leave unsaid is as in Good.
func Parse(p *plan.Phase, text string) (Outcome, *Fault) {
	o := Good(p)
	// Each aspect of an outcome, known by one of its words, can be settled once.
	settled, first := map[Word]string{}, ""
	for written := range strings.SplitSeq(text, ",") {
		written = strings.TrimSpace(written)
		word, n := wordOf(written)
		if !slices.Contains(Words(p), word) {
			return o, &Fault{Word: written}
		}
		aspect := word
		switch word {
		case Unchanged, Reverted:
			o.Tree, aspect = word, Unchanged
		case Signal:
			o.Signal = true
		case Repeated:
			o.Repeated = true
		case Counted:
			o.Artifacts = n
		default:
			o.Result, aspect = word, Done
		}
		switch {
		case settled[aspect] != "":
			return o, &Fault{written, settled[aspect]}
		case first == "":
			first = written
		case o.Result == Failed || o.Result == Question:
			return o, &Fault{written, first}
		}
		settled[aspect] = written
	}
	return o, nil
}

func wordOf(written string) (word Word, artifacts int) {
	count, noun, _ := strings.Cut(written, " ")
	if noun != "artifacts" && noun != "artifact" {
		return Word(written), 0
	}
	if n, err := strconv.Atoi(count); err == nil && n >= 0 && n <= MaxArtifacts {
		return Counted, n
	}
	return "", 0
}

// Setbacks yields the outcomes that differ from Good in one word, and that a condition can tell from it.
func Setbacks(p *plan.Phase) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		for _, text := range []Word{Red, ChangesRequested, Rejected, Signal, Unchanged, "0 artifacts", Refused, Empty} {
			if o, fault := Parse(p, string(text)); fault == nil && !yield(o) {
				return
			}
		}
	}
}

// Part names who has an outcome in a phase. An empty Who stands for each of its slots or commands.
type Part struct{ Phase, Who string }

// String writes the part as a script does.
func (p Part) String() string {
	if p.Who == "" {
		return p.Phase
	}
	return p.Phase + "/" + p.Who
}

// Parts indexes the parts of a loop by how they are written. A phase's own name wins over one that reads the same.
func Parts(p *plan.Plan) map[string]Part {
	parts := map[string]Part{}
	for step := range p.Protocol.Walk() {
		if step.Phase == nil {
			continue
		}
		players := slices.Clone(step.Phase.Run)
		if work := step.Phase.Work; work != nil {
			for _, slot := range p.Roles[work.Role] {
				players = append(players, slot.ID)
			}
		}
		for _, who := range players {
			part := Part{step.Name, who}
			if _, taken := parts[part.String()]; !taken {
				parts[part.String()] = part
			}
		}
		parts[step.Name] = Part{Phase: step.Name}
	}
	return parts
}

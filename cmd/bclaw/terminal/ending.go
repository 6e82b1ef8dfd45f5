package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
)

// Commands says how to type the two programs so that they reach the loop's repository.
type Commands struct {
	Bclaw, Git string
	// Shown is set when the person has just typed show, and so needs no advice to.
	Shown bool
}

// Here is for a person whose shell is in the repository.
var Here = Commands{Bclaw: "bclaw", Git: "git"}

// Delivery is what git says of a loop's work.
type Delivery struct {
	DiffStat string
	// Moved is set if the branch is gone, or is no longer at the commit that the loop made.
	Moved bool
}

// Ending says why a loop stands where it does, what it changed, and what to type next.
func Ending(out io.Writer, l *loops.Loop, delivery Delivery, say Commands) {
	summary := l.Summary()
	fmt.Fprintf(out, "\nLoop %s is %s, after %s.\n", l.Loop, Status(summary.Ending), Count(summary.Turns, "turn"))
	if l.Question != nil && !l.Status.Closed() {
		Question(out, l)
	} else {
		fmt.Fprint(out, Lines(summary.Detail, "  "))
	}
	where := "on the branch " + l.Branch
	if delivery.Moved {
		where = "commit " + delivery.ref(l)
		how := "has been moved or deleted since"
		if l.Status == engine.Cancelled {
			// Cancelling never moves the branch, so it may also have been left behind.
			how = "is not at the loop's last commit"
		}
		fmt.Fprintf(out, "\nThe branch %s %s. The loop's evidence is only for %s.\n", l.Branch, how, where)
	}
	if delivery.DiffStat != "" {
		what := "Its work so far, which has not passed its gates, is"
		if l.Status == engine.Completed {
			what = "Its work is"
		}
		fmt.Fprintf(out, "\n%s %s:\n%s", what, where, Lines(delivery.DiffStat, " "))
	}
	fmt.Fprintln(out, "\nNext:")
	for _, line := range Next(l, delivery, say) {
		fmt.Fprintln(out, " ", line)
	}
}

// ref names a loop's work for git.
func (d Delivery) ref(l *loops.Loop) string {
	if d.Moved {
		return fmt.Sprintf("%.12s", l.Tree.Commit)
	}
	return l.Branch
}

// Next returns what to type next: commands, each with a comment.
func Next(l *loops.Loop, delivery Delivery, say Commands) (lines []string) {
	steps, widest := nextSteps(l, l.Summary().Ending, delivery.ref(l), say), 0
	for _, step := range steps {
		// One long command must not push every comment off the screen.
		if width := Columns(step.command); width <= 100 {
			widest = max(widest, width)
		}
	}
	for _, step := range steps {
		lines = append(lines, Pad(Printable(step.command), widest)+"  # "+step.purpose)
	}
	return lines
}

// Question writes the question that waits, and the artifact that goes with it.
func Question(out io.Writer, l *loops.Loop) {
	if shown := l.Ledger.Find(l.Question.Shown); shown != nil {
		body, err := l.ReadBody(shown.Body)
		if err != nil {
			body = err.Error()
		}
		fmt.Fprintf(out, "\n  The latest artifact is %s (%s):\n%s\n", shown.ID, Printable(shown.Type), Lines(body, "  | "))
	}
	fmt.Fprint(out, Lines(l.Question.Text, "  ? "))
}

type nextStep struct{ command, purpose string }

func nextSteps(l *loops.Loop, ending engine.Ending, ref string, say Commands) (steps []nextStep) {
	bclaw := func(verb, rest, purpose string) {
		steps = append(steps, nextStep{strings.TrimSpace(fmt.Sprintf("%s %s %s %s", say.Bclaw, verb, l.Loop, rest)), purpose})
	}
	readLast := func() {
		if item := mostTelling(l); item != nil {
			bclaw("show", "--artifact "+item.ID, "read its last "+Printable(item.Type))
		}
	}
	stranded := slices.DeleteFunc(l.Takeable(), func(seat engine.Seat) bool { return seat.Stage == engine.Dispatched || l.Decided(seat) })
	changed := l.Tree.Tree != l.Start.Tree
	if changed {
		steps = append(steps, nextStep{fmt.Sprintf("%s diff %.12s %s", say.Git, l.Start.Commit, ref), "read the change"})
	}
	if l.Offers() {
		bclaw("turn", "", "take the turn that waits")
	}
	switch decided, _ := l.Decision(); {
	case ending.Status == engine.Completed && changed:
		steps = append(steps, nextStep{fmt.Sprintf("%s merge %s", say.Git, ref), "take it"})
	case ending.Status == engine.Cancelled:
	case ending.Status.Closed():
		readLast()
	case ending.Status == engine.Running:
		bclaw("pause", "", "stop it for now")
	case len(stranded) > 0:
		for _, seat := range stranded {
			bclaw("takeover", fmt.Sprintf("--slot %s --expected-epoch %d --cause WHY --liveness-evidence HOW --external-effect-policy POLICY", ShellWord(seat.Slot), seat.Epoch), "once you have seen what it did")
		}
		bclaw("resume", "", "then go on")
		bclaw("cancel", "", "or end it here")
	case l.Question != nil && decided == nil:
		if l.Question.Slot == "" {
			bclaw("approve", "", "say yes")
			bclaw("reject", "--note WHY", "say no")
		}
		bclaw("answer", "TEXT", "reply in words")
		bclaw("resume", "", "then go on")
	default:
		if ending.Reason == engine.GateShut {
			readLast()
		}
		bclaw("resume", "", "go on")
		if ending.Reason == engine.UsageLimit {
			bclaw("resume", "--wait", "or sleep until the limit lifts")
		}
	}
	if !say.Shown {
		bclaw("show", "", "see its gates and evidence")
	}
	bclaw("log", "", "see all that happened")
	return steps
}

// mostTelling returns a loop's product, or else the latest evidence of what went wrong.
func mostTelling(l *loops.Loop) *evidence.Item {
	if items := l.Ledger.Items; l.Status != engine.Completed && len(items) > 0 {
		return items[len(items)-1]
	}
	return l.Latest
}

// Status writes a status with its reason.
func Status(ending engine.Ending) string {
	if ending.Reason == "" {
		return string(ending.Status)
	}
	return fmt.Sprintf("%s (%s)", ending.Status, ending.Reason)
}

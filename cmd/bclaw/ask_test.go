package main

import (
	"testing"

	"bclaw/runtime/evidence"
)

func TestDialogueGuessesNothing(t *testing.T) {
	for _, c := range []struct {
		asksAgent bool
		lines     []string
		outcome   evidence.Outcome
		note      string
	}{
		{false, []string{"Yes!"}, evidence.Approved, ""},
		{false, []string{"No!", ""}, evidence.Rejected, ""},
		{false, []string{"nope", "no problem, go ahead", "yes please", "", "n", "too slow"}, evidence.Rejected, "too slow"},
		{false, []string{"a", "", "yes"}, evidence.Answered, "yes"},
		{true, []string{"", "no preference"}, evidence.Answered, "no preference"},
	} {
		d := dialogue{asksAgent: c.asksAgent}
		for i, line := range c.lines {
			if whole := d.take(line); whole != (i == len(c.lines)-1) {
				t.Fatalf("%q: whole is %v after %q", c.lines, whole, line)
			}
		}
		if d.outcome != c.outcome || d.note != c.note {
			t.Errorf("%q gave %s %q", c.lines, d.outcome, d.note)
		}
	}
}

package live

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
)

func TestBlockFitsAnyTerminal(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("ab 日🎉é\u0301\x1b[\r\n\t\u009b\u202e")), 0, 60, -1)
	marks := rapid.Map(rapid.IntRange(int(ahead), int(skipped)), func(n int) mark { return mark(n) })
	now := time.Unix(1e9, 0)
	rapid.Check(t, func(t *rapid.T) {
		l := layout{now: now, columns: rapid.IntRange(1, 130).Draw(t, "columns"), rows: rapid.IntRange(1, 40).Draw(t, "rows")}
		l.Status, l.at, l.budget = engine.Running, now, plan.Budget{Turns: 9, Tokens: 2e6, CostUSD: 5}
		for range rapid.IntRange(1, 9).Draw(t, "levels") {
			v := level{name: text.Draw(t, "name"), round: "999/1000", item: text.Draw(t, "item"), before: 500}
			for range rapid.IntRange(1, 6).Draw(t, "steps") {
				v.steps = append(v.steps, step{text.Draw(t, "step"), marks.Draw(t, "mark")})
			}
			v.current = rapid.IntRange(0, len(v.steps)-1).Draw(t, "current")
			l.levels, l.gates = append(l.levels, v), append(l.gates, gate{v.name, text.Draw(t, "gate"), true})
		}
		for range rapid.IntRange(0, 20).Draw(t, "workers") {
			l.workers = append(l.workers, worker{
				name: text.Draw(t, "slot"), about: text.Draw(t, "agent"), action: text.Draw(t, "action"), mark: marks.Draw(t, "mark"), began: now,
			})
		}
		block := l.block()
		if len(block) > l.rows/2 || len(block) == 0 && l.rows >= 2 && l.columns >= 9 {
			t.Fatalf("the block has %d rows", len(block))
		}
		for _, line := range block {
			steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
			if terminal.Columns(line) >= l.columns || strings.ContainsFunc(line, steers) {
				t.Fatalf("the row %q is too wide, or is not plain text", line)
			}
		}
	})
}

func TestTotals(t *testing.T) {
	now := time.Unix(1e9, 0)
	l := layout{now: now}
	l.Status, l.at, l.launched = engine.Running, now.Add(-5*time.Second), 1
	l.spend = engine.Spend{Turns: 2, Wall: plan.Duration(time.Hour), Tokens: engine.Meter{Reported: 1_250_001, Silent: 1}}
	l.budget = plan.Budget{Wall: plan.Duration(2 * time.Hour), CostUSD: 5}
	for width, want := range map[int]string{
		67: "─ 1:00:05 of 2:00:00 · 3 turns · ~1.3M tokens · $0.00 of $5.00 ────",
		58: "─ 1:00:05/2:00:00 · 3 turns · ~1.3M tokens · $0.00/$5.00 ─",
		32: "─ 1:00:05/2:00:00 · $0.00/$5.00",
	} {
		if got := l.totals(width).String(); got != want {
			t.Errorf("in %d columns:\n got %s\nwant %s", width, got, want)
		}
	}
}

func TestLastAction(t *testing.T) {
	for _, c := range []struct {
		text         string
		isTranscript bool
		want         string
	}{
		{"says   Hello.\ncalls  Bash: ls\n       | a\r\n       | b\rc\n", true, "calls  Bash: ls"},
		{"one\r\n  two\r\n\r\n \x1b[0m\n", false, "two"},
		{"10%\r20%\r\x1b[1;32m30%\x1b[K\n", false, "30%"},
		{"\n\n", true, ""},
	} {
		if got := lastAction(c.text, c.isTranscript); got != c.want {
			t.Errorf("in %q: got %q, want %q", c.text, got, c.want)
		}
	}
}

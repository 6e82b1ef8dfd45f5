package lang

import (
	"slices"
	"testing"
)

// The libraries seldom err, so the guard against them is tried on its own.
func TestEssenceTellsMeaningsApart(t *testing.T) {
	for _, c := range []struct {
		formatter
		a, b string
	}{
		{hclFormatter, "a = 1 # x\n", "a = 1\n"},
		{hclFormatter, "a = <<E\n x\nE\n", "a = <<E\nx\nE\n"},
		{hclFormatter, "a = b - c\n", "a = b-c\n"},
		{cueFormatter, "a: 1 // x\n", "a: 1\n"},
		{cueFormatter, "a: 10", "a: 1"},
		{cueFormatter, "a: 1K", "a: 1M"},
		{cueFormatter, "a: (1 + 2) * 3", "a: 1 + 2*3"},
		{cueFormatter, "a: {b: 1, c: 2}", "a: {b: 1}, c: 2"},
		{cueFormatter, `a: "x  \(b)"`, `a: "x \(b)"`},
		{cueFormatter, "a: \"\"\"\n\t x\\(b)\n\t\"\"\"", "a: \"\"\"\n\tx\\(b)\n\t\"\"\""},
		{cueFormatter, "a?: 1", "a: 1"},
	} {
		if slices.Equal(c.essence([]byte(c.a)), c.essence([]byte(c.b))) {
			t.Errorf("%q passes for %q", c.a, c.b)
		}
	}
}

func TestAStrayCarriageReturnIsNotLost(t *testing.T) {
	if text, faults := Formatted("a.hcl", "a=<<E\nx\r\r\nE\n\n"); len(faults) != 1 {
		t.Errorf("got %q, and no fault", text)
	}
}

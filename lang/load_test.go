package lang

import (
	"strings"
	"testing"
)

func load(text string) (*Program, Diagnostics) {
	return Load(NewSource("plan.hcl", []byte(text)), nil)
}

func TestNesting(t *testing.T) {
	r := strings.Repeat
	// Each form nests n levels inside a locals block, which is one more.
	forms := map[string]func(n int) string{
		"brackets":     func(n int) string { return r("(", n) + "1" + r(")", n) },
		"lists":        func(n int) string { return r("[", n) + r("]", n) },
		"objects":      func(n int) string { return r("{a=", n) + "1" + r("}", n) },
		"negation":     func(n int) string { return r("!", n) + "true" },
		"minus":        func(n int) string { return r("- ", n) + "1" },
		"conditionals": func(n int) string { return r("true ? 1 : ", n) + "1" },
		"templates":    func(n int) string { return r(`"${`, n) + "1" + r(`}"`, n) },
		"directives":   func(n int) string { return `"` + r("%{if true}", n-1) + r("%{endif}", n-1) + `"` },
		"for":          func(n int) string { return "{for k in [] : k =>\n" + r("true ? 1 :\n", n-1) + "1}" },
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			if _, faults := load("locals {\n a = " + form(MaxNesting-1) + "\n}\n"); len(faults) > 0 {
				t.Errorf("at the limit: %s", faults[0].Message)
			}
			for _, n := range []int{MaxNesting, 20_000} {
				wantLimit(t, "locals {\n a = "+form(n)+"\n}\n")
			}
		})
	}
}

func TestDepthThatHidesFromAGlance(t *testing.T) {
	r := strings.Repeat
	wantLimit(t, "a = "+r(`[")]", `, 20_000))
	wantLimit(t, "a = "+r("(/*)*/", 20_000))
	wantLimit(t, "a = 1"+r("+1", 20_000))
	wantLimit(t, "a = b"+r("[*]", 20_000))
	wantLimit(t, `protocol "p" { stop_when = "`+r(`\u0028`, 20_000)+`" }`)
}

func wantLimit(t *testing.T, text string) {
	t.Helper()
	if _, faults := load(text); len(faults) != 1 || faults[0].Code != LimitExceeded {
		t.Errorf("%.40q…: want one %s, got %d faults", text, LimitExceeded, len(faults))
	}
}

func TestLongIsNotDeep(t *testing.T) {
	r := strings.Repeat
	text := "/*" + r("(", 20_000) + "*/\nlocals {\n a = <<EOT\n" + r("Why (not! [this? {one\n", 6000) + "EOT\n" +
		" b = [" + r("true ? -1 : -2, ", 6000) + "]\n" +
		` c = "` + r("%{if true}x%{endif}", 6000) + "\"\n}\n"
	if _, faults := load(text); len(faults) > 0 {
		t.Error(faults[0].Message)
	}
}

func TestOnlyAnUnsetVariableIsUnknown(t *testing.T) {
	_, faults := load(`locals { a = contains(["a"], null) }`)
	if len(faults) != 1 || faults[0].Message != "this expression has no value" {
		t.Errorf("got %d faults", len(faults))
	}
}

func TestPositionAcrossTheIndex(t *testing.T) {
	src := NewSource("a", []byte(strings.Repeat("é", 3*indexStride)+"\r\n"+strings.Repeat("测", indexStride)+"x"))
	at := Range{src, len(src.Text) - 1, len(src.Text)}
	if got, want := at.Position(), (Position{2, indexStride + 1}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if before, marked, after := at.Excerpt(); !strings.HasPrefix(before, "…测") || marked != "x" || after != "" {
		t.Errorf("got %q, %q, %q", before, marked, after)
	}
}

package compiler

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bclaw/lang"
)

// repeated writes a text n times, with # standing for the count and @ for the count modulo 40.
func repeated(n int, text, between string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i%40)).Replace(text)
	}
	return strings.Join(parts, between)
}

func phase(name, body string) string { return fmt.Sprintf("phase %q {\n%s\n}\n", name, body) }

func cycle(name, exit, body string) string {
	return fmt.Sprintf("cycle %q {\nmax_iterations = 1000\nexit_when = %s\n%s}\n", name, exit, body)
}

const writer = "role = \"coder\"\nwrites = true"

var (
	allGreen = repeated(40, `command_green("c#")`, " && ")
	runAll   = "run = [" + repeated(40, `"c#"`, ", ") + "]"
)

// explosive holds safe protocols of about n steps, whose states could never be listed.
var explosive = map[string]func(n int) string{
	"cycles": func(n int) string {
		return repeated(n/3, cycle("k#", allGreen, phase("w#", writer)+phase("t#", runAll)), "")
	},
	"own commands": func(n int) string {
		return repeated(n/2, phase("t#", `run = ["c#"]`+"\ngate = command_red(\"c#\")")+phase("w#", writer), "") +
			phase("last", `run = ["last"]`+"\ngate = command_green(\"last\")")
	},
	"own reviewers": func(n int) string {
		return repeated(n/3, cycle("k#", `reviewer_green("r#")`, phase("w#", writer)+phase("t#", "role = \"r#\"\nproduces = \"verdict\"")), "")
	},
	"one cycle": func(n int) string {
		return cycle("k", allGreen, phase("w", writer)+repeated(n-40, phase("p#", `run = ["c@"]`), "")+repeated(40, phase("t#", `run = ["c#"]`), ""))
	},
	"repairs": func(n int) string {
		return cycle("k", allGreen, repeated(n/2, phase("t#", `run = ["c@"]`)+phase("w#", writer+"\nwhen = command_red(\"c@\")"), "")+phase("all", runAll))
	},
	"pairs": func(n int) string {
		return "complete_when = " + allGreen + "\n" + repeated(n/3, cycle("k#", repeated(20, `(command_green("c#") || command_red("c2#"))`, " && "),
			phase("w#", writer)+phase("t#", "run = ["+repeated(20, `"c#", "c2#"`, ", ")+"]")), "") + phase("all", runAll)
	},
	"crossed": func(n int) string {
		var pairs []string
		for i := range 20 {
			pairs = append(pairs, fmt.Sprintf(`(command_green("c%d") || command_green("c%d"))`, i, i+20))
		}
		work := phase("w#", writer) + phase("t#", runAll)
		return "complete_when = " + allGreen + "\n" + repeated(n/6, cycle("k#", allGreen, work)+cycle("l#", strings.Join(pairs, " && "), strings.ReplaceAll(work, "#", "x#")), "")
	},
	"approvals": func(n int) string {
		return repeated(n/3, phase("w#", writer)+phase("p#", "role = \"coder\"\nproduces = \"plan\"")+phase("a#", "ask = \"Well?\"\ngate = approved(\"a#\")"), "")
	},
	"nested": func(n int) string {
		body := phase("w", writer) + phase("t", runAll)
		for depth := range n / 50 {
			body = cycle(fmt.Sprint("k", depth), fmt.Sprintf(`%s && min_iterations("k%d", 900)`, allGreen, depth), body)
		}
		return body
	},
	"deep": func(n int) string {
		body := phase("w", writer) + phase("t", `run = ["c"]`)
		for depth := range n * 19 / 100 {
			body = cycle(fmt.Sprint("k", depth), `command_green("c")`, body)
		}
		return body
	},
	"tangled": func(n int) string {
		random := rand.New(rand.NewPCG(1, 1))
		test := func() string {
			return fmt.Sprintf(`%scommand_%s("c%d")`, []string{"", "!"}[random.IntN(2)], []string{"green", "red"}[random.IntN(2)], random.IntN(40))
		}
		var steps strings.Builder
		for i := range n {
			does := []string{writer, fmt.Sprintf(`run = ["c%d"]`, random.IntN(40)), fmt.Sprintf("role = \"coder\"\nproduces = \"note%d\"", i%40)}[min(random.IntN(30), 1+i%2)]
			steps.WriteString(phase(fmt.Sprint("p", i), fmt.Sprintf("%s\nwhen = %s || %s && %s || !artifact_produced(\"note%d\")", does, test(), test(), test(), 1+2*random.IntN(20))))
		}
		return cycle("k", allGreen, phase("first", runAll)+steps.String()+repeated(40, phase("n#", "role = \"coder\"\nproduces = \"note#\""), "")+phase("all", runAll))
	},
}

func protocolFile(tb testing.TB, body string) []string {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "plan.hcl")
	if err := os.WriteFile(file, []byte("protocol \"p\" {\n"+body+"}\n"), 0o600); err != nil {
		tb.Fatal(err)
	}
	return []string{file}
}

// The analysis has a fixed amount of fuel, so a verdict also shows that it was quick.
func TestExplosiveProtocolsAreJudged(t *testing.T) {
	for name, steps := range explosive {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, fault := range Check(protocolFile(t, steps(1000)), nil, nil).Errors() {
				t.Errorf("%s: %s", fault.Code, fault.Message)
			}
			faults := Check(protocolFile(t, strings.Replace(steps(1000), "complete_when", "# ", 1)+phase("late", writer)), nil, nil).Errors()
			if !slices.ContainsFunc(faults, func(d *lang.Diagnostic) bool { return d.Code == lang.UnverifiedSuccess && len(d.Trace) > 0 }) {
				t.Errorf("a change at the end gave %d faults, and none is unverified-success with its run", len(faults))
			}
		})
	}
}

func BenchmarkExplosive(b *testing.B) {
	for name, steps := range explosive {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				file := protocolFile(b, steps(n))
				for b.Loop() {
					if faults := Check(file, nil, nil).Errors(); len(faults) > 0 {
						b.Fatal(faults[0].Message)
					}
				}
			})
		}
	}
}

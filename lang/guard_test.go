package lang

import (
	"bufio"
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func doubling(first, next string) string {
	lines := []string{first}
	for i := range 60 {
		lines = append(lines, fmt.Sprintf(next, i+1, i))
	}
	return strings.Join(lines, "\n")
}

func locals(body string) string { return "locals {\n" + body + "\n}\n" }

var bombs = map[string]string{
	"for.hcl":      locals(`a = [for a in range(999) : [for b in range(999) : [for c in range(999) : length(range(999))]]]`),
	"strings.hcl":  locals(doubling(`a0 = "x"`, `a%d = "${local.a%[2]d}${local.a%[2]d}"`)),
	"lists.hcl":    locals(doubling(`a0 = 1`, `a%d = [local.a%[2]d, local.a%[2]d]`)),
	"width.hcl":    locals(`a = format("%9000000000s", "x")`),
	"product.hcl":  locals(`a = setproduct(range(999), range(999), range(999))`),
	"number.hcl":   `variable "n" {` + "\n type = number\n default = \"1e99999999\"\n}\n" + locals(`a = "x${var.n}"`),
	"index.hcl":    locals("a = [1]\n" + `b = local.a["1e600000000"]`),
	"optional.hcl": `variable "n" { type = object({a = optional(string, 1e99999999)}) }`,
	"when.cue":     `protocol: p: stop_when: "approved([for a in [1] : a][0])"`,
	"strings.cue":  doubling(`_a0: "x"`, `_a%d: _a%[2]d + _a%[2]d`),
	"chain.cue":    strings.Repeat("a: ", 1_000_000) + "1",
}

func TestNoBombIsCheap(t *testing.T) {
	for name, text := range bombs {
		if _, _, ok := loadIfCheap(request{root: NewSource(name, []byte(text))}); ok {
			t.Errorf("%s was loaded with no guard", name)
		}
	}
}

func TestOrdinaryPlansNeedNoWorker(t *testing.T) {
	for name, text := range map[string]string{
		"plan.hcl": `variable "v" { default = "x" }` + "\n" + locals(`a = concat(["a"], ["${var.v}/b"])`+"\n"+`b = var.v == "x" ? 1 : 2`) +
			`command "c" { argv = local.a }` + "\n" + `protocol "p" { stop_when = command_green("c") && tree_changed() }`,
		"plan.cue": "package plans\n// A note.\n" + `protocol: p: steps: [{phase: "a", role: "r", attempts: 2, gate: "tree_changed()"}]`,
	} {
		var e Evaluator
		if _, faults := e.Load(NewSource(name, []byte(text)), nil); len(faults) > 0 || e.worker != nil {
			t.Errorf("%s: %d faults, and the worker is %v", name, len(faults), e.worker)
		}
		e.Close()
	}
}

// One of each way to end: by time, by memory, by a refused allocation and by a stack overflow.
func TestEvaluatorOutlivesBombs(t *testing.T) {
	t.Parallel()
	var e Evaluator
	defer e.Close()
	for _, name := range []string{"for.hcl", "strings.cue", "width.hcl", "chain.cue"} {
		program, faults := e.Load(NewSource(name, []byte(bombs[name])), nil)
		if len(faults) != 1 || faults[0].Code != LimitExceeded || !program.Top.Partial || e.worker != nil {
			t.Fatalf("%s: got %d faults, and the worker is %v", name, len(faults), e.worker)
		}
		if name == "for.hcl" && (faults[0].Message != tooMuchTime || faults[0].Range.Position().Line != 2) {
			t.Errorf("got %q at %v", faults[0].Message, faults[0].Range.Position())
		}
		if _, faults := e.Load(NewSource("plan.cue", []byte(cueSample)), nil); len(faults) > 0 {
			t.Fatalf("after %s: %s", name, faults[0].Message)
		}
		worker := e.worker
		if e.Load(NewSource("plan.hcl", []byte(hclSample)), nil); worker == nil || e.worker != worker {
			t.Fatal("the worker was not kept for the next plan")
		}
	}
}

func TestWireLosesNothing(t *testing.T) {
	for name, text := range map[string]string{
		"\xff.hcl":   hclSample,
		"plan.cue":   cueSample,
		"faulty.hcl": hclSample + "agent \"a\" {\n harnes = 1.5\n x {}\n}\n",
	} {
		root := NewSource(name, []byte(text))
		var sent, got reply
		sent.program, sent.faults = (&loader{}).load(root)
		for _, symbol := range sent.program.Symbols {
			symbol.value = (&Symbol{}).value // of no use once the load is over
		}
		var pipe bytes.Buffer
		out := &wire{}
		out.reply(&sent, root)
		if err := out.send(&pipe); err != nil {
			t.Fatal(err)
		}
		in, err := receive(bufio.NewReader(&pipe))
		if err != nil {
			t.Fatal(err)
		}
		if in.reply(&got, root); !reflect.DeepEqual(got, sent) || len(in.data) > 0 {
			t.Errorf("%q changed on the way", name)
		}
	}
}

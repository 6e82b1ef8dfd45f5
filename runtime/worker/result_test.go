package worker

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
)

var (
	fence    = attempt.Fence{Assignment: "a", Turn: "t", Epoch: 1, Run: "r", Nonce: "n", Contract: "c", Workspace: "w"}
	writer   = &Contract{Fence: fence}
	reviewer = &Contract{Fence: fence, Produces: plan.TypeVerdict}
	critic   = &Contract{Fence: fence, Produces: "critique"}
	reviser  = &Contract{Fence: fence, Produces: "revision", Addresses: "critique", Inputs: []Input{{ID: "c1", Type: "critique"}, {ID: "p1", Type: "proposal"}}}
)

const (
	yes = `{"verdict": "accepted", "summary": "é {\"} ` + "```" + ` \\"}`
	no  = `{"verdict": "changes_requested"}`
)

var accepted = Answer{Verdict: evidence.Accepted, Summary: "é {\"} ``` \\"}

func invalid(a Answer, says string) bool {
	return a.Failure != nil && a.Failure.Cause == attempt.CauseInvalid && strings.Contains(a.Failure.Detail, says)
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// A row that says nothing is accepted.
var wrappings = []struct{ name, file, final, says string }{
	{"file", yes, "", ""},
	{"file before message", yes, no, ""},
	{"fenced file", "```json\n" + yes + "\n```\n", "", ""},
	{"BOM and CRLF", "\uFEFF" + strings.ReplaceAll(yes, ", ", ",\r\n") + "\r\n", "", ""},
	{"UTF-16", utf16(yes + "\r\n"), "", ""},
	{"blank file", " \n", yes, ""},
	{"only a BOM in the file", "\uFEFF\r\n", yes, ""},
	{"bare", "", yes, ""},
	{"fenced", "", "Done.\r\n````json\r\n" + yes + "\r\n````\r\n", ""},
	{"tildes", "", "~~~\n" + yes + "\n~~~", ""},
	{"inline code", "", "So: `" + yes + "`", ""},
	{"after unbalanced prose", "", "A 5\" } and a { and \xff.\n" + yes, ""},
	{"after a quoted word", "", "My verdict on \"main.go\":\n" + yes, ""},
	{"after another object", "", no + "\n" + yes, ""},

	{"nothing", "", "", "is empty and the final message"},
	{"prose", "", "accepted", "whole JSON object"},
	{"only quoted", "", "I will not say " + yes + " yet.", "whole JSON object"},
	{"bad file, good message", "{", yes, "the file BCLAW_RESULT does not"},
	{"two in the file", no + "\n" + yes, "", "one JSON object"},
	{"a list", "[" + yes + "]", "", "whole JSON object"},
	{"cut off after a member", "", `{"verdict": "changes_requested", "a \"b\"": ` + yes, "whole JSON object"},
	{"cut off after a first item", "", `{"quotes": [` + yes, "whole JSON object"},
	{"cut off after an object", "", `{"quotes": [{}, ` + yes, "whole JSON object"},
	{"cut off after a number", "", `{"quotes": [1, ` + yes, "whole JSON object"},
	{"duplicate keys", `{"verdict": "changes_requested", "verdict": "accepted"}`, "", "duplicate"},
	{"duplicate keys, one escaped", "", `{"verdict": "changes_requested", "\u0076erdict": "accepted"}`, "duplicate"},
	{"not JSON", "", `{verdict: "accepted"}`, "invalid character"},
}

func TestWrappings(t *testing.T) {
	for _, c := range wrappings {
		got := reviewer.Read([]byte(c.file), []byte(c.final))
		if c.says == "" && !reflect.DeepEqual(got, accepted) || c.says != "" && !invalid(got, c.says) {
			t.Errorf("%s: got %+v, %+v", c.name, got, got.Failure)
		}
	}
}

func TestNoPrefixIsAResult(t *testing.T) {
	whole := `{"was": ` + yes + `, "all": [` + yes + `, null, ` + yes + `], "summary": "{}", "verdict": "changes_requested"}`
	for size := range len(whole) {
		text := []byte(whole[:size])
		if !invalid(reviewer.Read(text, nil), "") || !invalid(reviewer.Read(nil, text), "") {
			t.Errorf("took %s", text)
		}
	}
}

var contents = []struct {
	contract *Contract
	text     string
	want     Answer
	says     string
}{
	{contract: writer, text: `{"status": null, "summary": "s", "signal": true, "verdict": 1, "artifacts": 2, "x": 3}`, want: Answer{Summary: "s", Signal: true}},
	{contract: writer, text: `{"status": "done"}`, says: `not "done"`},
	{contract: writer, text: `{"status": true}`, says: `"status" must be a string`},
	{contract: writer, text: `{"signal": "yes"}`, says: `"signal" must be`},
	{contract: writer, text: `{"status": "blocked", "question": " "}`, says: `needs a "question"`},
	{contract: reviewer, text: `{"status": "blocked", "question": "q", "verdict": "changes_requested"}`, want: Answer{Question: "q"}},
	{contract: reviewer, text: `{"status": "blocked", "question": "q", "verdict": "accepted"}`, says: "both"},
	{
		contract: reviewer, text: `{"status": "failed", "verdict": "accepted", "summary": "no disk"}`,
		want: Answer{Failure: &attempt.Failure{Cause: attempt.CauseFailed, Detail: "the agent says that it failed: no disk"}},
	},
	{contract: reviewer, text: `{}`, says: `"verdict" must be`},
	{contract: reviewer, text: `{"verdict": "green"}`, says: `"verdict" must be`},
	{contract: reviewer, text: `{"Verdict": "accepted"}`, says: `"verdict" must be`},

	{contract: critic, text: `{"artifacts": []}`, want: Answer{Artifacts: []Artifact{}}},
	{
		contract: critic, text: `{"artifacts": [{"body": "a", "addresses": ["x"]}, {"type": "note", "body": "b"}]}`,
		want: Answer{Artifacts: []Artifact{{Type: "critique", Body: "a"}, {Type: "note", Body: "b"}}},
	},
	{contract: critic, text: `{"summary": "a critique"}`, says: "a summary is no artifact"},
	{contract: critic, text: `{"artifacts": null}`, says: `"artifacts" must be`},
	{contract: critic, text: `{"artifacts": ["a"]}`, says: `"artifacts" must be`},
	{contract: critic, text: `{"artifacts": [{"body": "a"}, {"body": "\n"}]}`, says: "artifact 2 has an empty body"},
	{contract: critic, text: `{"artifacts": [` + strings.Repeat(`{},`, MaxArtifacts) + `{}]}`, says: "the limit is 1000"},
	{contract: critic, text: `{"artifacts": [{"body": "a", "type": "` + strings.Repeat("t", 101) + `"}]}`, says: "too long"},
	{contract: reviser, text: `{"artifacts": [{"body": "a", "addresses": ["c1", "c1"]}]}`, want: Answer{Artifacts: []Artifact{{"revision", "a", []string{"c1"}}}}},
	{contract: reviser, text: `{"artifacts": [{"body": "a"}]}`, says: `must list in "addresses"`},
	{contract: reviser, text: `{"artifacts": [{"body": "a", "addresses": ["c1", "p1"]}]}`, says: `addresses "p1"`},

	{
		contract: writer, text: `{"usage": {"input_tokens": 7, "output_tokens": 0, "cost_usd": 0.5, "cached": -1}}`,
		want: Answer{Usage: attempt.Usage{InputTokens: new(int64(7)), OutputTokens: new(int64(0)), CostUSD: new(0.5)}},
	},
	{contract: reviewer, text: `{"usage": {"cost_usd": 2}}`, want: Answer{Usage: attempt.Usage{CostUSD: new(2.0)}}, says: `"verdict" must be`},
	{contract: writer, text: `{"usage": {"cost_usd": -1}}`, says: `"usage" must be`},
	{contract: writer, text: `{"usage": {"cost_usd": 1e999}}`, says: `"usage" must be`},
	{contract: writer, text: `{"usage": {"input_tokens": 9223372036854775807}}`, says: `"usage" must be`},
	{contract: writer, text: `{"usage": {"output_tokens": "7"}}`, says: `"usage" must be`},

	{contract: writer, text: `{"fence": ` + string(plan.Canonical(fence)) + `}`},
	{contract: writer, text: `{"fence": {"attempt_epoch": 1.0, "run_id": "\u0072", "other": 1}}`},
	{contract: writer, text: `{"fence": {"attempt_epoch": "1"}}`, says: "fence.attempt_epoch"},
	{contract: writer, text: "{\"fence\": {\"run_id\": \"\xff\"}}", says: "fence.run_id"},
	{contract: writer, text: `{"fence": "n"}`, says: `"fence" must be`},
}

func TestContents(t *testing.T) {
	for _, c := range contents {
		got := c.contract.Read([]byte(c.text), nil)
		if c.says != "" && invalid(got, c.says) {
			c.want.Failure = got.Failure
		}
		if !reflect.DeepEqual(got, c.want) || c.says != "" && got.Failure == nil {
			t.Errorf("%.200s: got %+v, %+v", c.text, got, got.Failure)
		}
	}
}

func TestEachFencePartMustMatch(t *testing.T) {
	for field := range reflect.TypeFor[attempt.Fence]().Fields() {
		name := field.Tag.Get("json")
		for _, value := range []string{`"other"`, `""`, "0", "null"} {
			text := fmt.Appendf(nil, `{"fence": {%q: %s}}`, name, value)
			if !invalid(writer.Read(text, nil), "fence."+name) || !invalid(writer.Read(nil, text), "fence."+name) {
				t.Errorf("took %s", text)
			}
		}
	}
}

func TestPrintingIsNotHeldAgainstAPhaseThatNeedsNoResult(t *testing.T) {
	for _, final := range []string{"", "done", "func() {}", "{a}", `{"status": 200}`, `{"status": "ok"}`, `{"summary": {"passed": 3}}`, `{"usage": "app [-v]", "signal": 9}`} {
		if got := writer.Read(nil, []byte(final)); !reflect.DeepEqual(got, Answer{}) {
			t.Errorf("%s: got %+v, %+v", final, got, got.Failure)
		}
	}
	if got := writer.Read(nil, []byte(`{"status": "failed", "summary": 1}`)); got.Failure == nil || got.Failure.Cause != attempt.CauseFailed {
		t.Errorf("a failure gave %+v", got)
	}
}

// A turn that tried to return something must not look like one that had nothing new.
func TestOffered(t *testing.T) {
	for final, want := range map[string]bool{
		`{"artifacts": [{"body": "cut`: true, `{"artifacts": [{}]}`: true, `{"artifacts": "one"}`: true,
		`{"status": "failed", "artifacts": [{"body": "a"}]}`: true, `{"status": "failed", "artifacts": []}`: false, "no words": false,
	} {
		if got := critic.Read(nil, []byte(final)).Failure; got == nil || got.Offered != want {
			t.Errorf("%s: got %+v", final, got)
		}
	}
}

// At these sizes, work that grew with the square of the input would outlast the test's deadline.
func TestLargeInputs(t *testing.T) {
	for _, piece := range []string{"{", "}", `"`, `\`, `\"`, `{"a":`, "{}", "`", " "} {
		filler := strings.Repeat(piece, 2<<20/len(piece))
		if got := reviewer.Read(nil, []byte(filler+".\n"+yes)); !reflect.DeepEqual(got, accepted) {
			t.Errorf("after many of %s: %+v", piece, got.Failure)
		}
		if got := reviewer.Read([]byte("{"+filler+`"}`), nil); !invalid(got, "") || len(got.Failure.Detail) > 1000 {
			t.Errorf("many of %s: %.2000v", piece, got.Failure)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range wrappings {
		f.Add([]byte(c.file), []byte(c.final))
	}
	for _, c := range contents {
		f.Add([]byte(c.text), []byte(nil))
	}
	f.Fuzz(func(t *testing.T, file, final []byte) {
		for _, c := range []*Contract{writer, reviewer, reviser} {
			got := c.Read(file, final)
			switch {
			case !sane(got.Usage.InputTokens) || !sane(got.Usage.OutputTokens) || !sane(got.Usage.CostUSD):
				t.Fatalf("usage %+v", got.Usage)
			case got.Failure != nil:
				if got.Failure.Detail == "" || !reflect.DeepEqual(got, Answer{Failure: got.Failure, Usage: got.Usage}) {
					t.Fatalf("a failure gave %+v", got)
				}
			case (got.Verdict == evidence.Accepted || got.Verdict == evidence.ChangesRequested) != (c == reviewer && got.Question == ""):
				t.Fatalf("%q has the verdict %q", c.Produces, got.Verdict)
			}
			if len(decoded(file)) > 0 && !reflect.DeepEqual(got.Artifacts, c.Read(file, []byte(yes)).Artifacts) {
				t.Fatal("the message swayed a result that is in the file")
			}
		}
		// No prose can hide the result that follows it.
		if got := reviewer.Read(nil, fmt.Appendf(nil, "So %s\n```json\n%s\n```", final, yes)); !reflect.DeepEqual(got, accepted) {
			t.Fatalf("got %+v, %+v", got, got.Failure)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []int{80 << 10, 800 << 10, 8000 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			text := []byte(`{"verdict": "accepted", "summary": "` + strings.Repeat(`{\\\"}`, size/6) + `"}`)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				reviewer.Read(nil, text)
			}
		})
	}
}

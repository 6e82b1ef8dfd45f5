package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"bclaw/compiler/plan"
)

const (
	goTest = plan.ReportGoTest
	junit  = plan.ReportJUnit
	tap    = plan.ReportTAP
)

type tests = map[string]Status

func read(t testing.TB, format plan.ReportFormat, text string) (*Report, string) {
	t.Helper()
	var shown strings.Builder
	r, err := Read(format, strings.NewReader(text), &shown)
	if err != nil {
		t.Fatal(err)
	}
	return r, shown.String()
}

func with(base, more tests) tests {
	maps.Copy(more, base)
	return more
}

var (
	goPassing = tests{"m/ok.TestA": Passed, "m/ok.TestA/twin": Passed, "m/ok.TestA/twin#01": Passed, "m/ok.TestSkip": Skipped}
	nodeTests = tests{
		"adds": Passed, "fails": Failed, "skipped": Skipped, "later": Skipped, "has # SKIP in its name": Passed,
		"outer > twin": Passed, "outer > twin #2": Passed, "outer > inner > deep": Passed, "parent > child": Passed,
	}
	nodeProblems = []string{"/project/test/broken.test.js failed outside any test"}
)

var nodeSilent = map[string]Silence{"/broken.test.js": blocked, "/none.test.js": hollow}

// samples are the output of go 1.26, node 20 and pytest 7, with paths changed and
// node's own stack frames left out.
var samples = []struct {
	file   string
	format plan.ReportFormat
	want   Report
	shows  []string
}{
	{"go.jsonl", goTest, Report{
		with(goPassing, tests{"m/bad.TestB": Failed, "m/bad.TestB/sub": Failed, "m/panics.TestP": Failed, "m/slow.TestS": Failed, "m/exits.TestE": Passed}),
		[]string{
			"m/build [m/build.test]: the build failed", "m/setup: the package failed outside any test",
			"m/exits never finished: a test made it exit, or the report was cut off",
		},
		map[string]Silence{"m/build": unbuilt, "m/quits": hollow, "m/setup": unbuilt},
	}, []string{"got 1, want 2", "undefined: missing", "panic: boom", "test timed out", "no database"}},
	{"go-cached.jsonl", goTest, Report{Tests: goPassing}, nil},
	{"go-repeated.jsonl", goTest, Report{Tests: goPassing}, nil},
	{"node.tap", tap, Report{with(nodeTests, tests{"parent": Passed}), nodeProblems, nodeSilent}, []string{"strictly equal", "Cannot find module"}},
	{"node.xml", junit, Report{with(nodeTests, tests{"empty": Passed}), nodeProblems, nodeSilent}, []string{"strictly equal", "<anonymous>"}},
	{"pytest.xml", junit, Report{
		tests{
			"pytest > test_a > test_ok": Passed, "pytest > test_a > test_bad": Failed, "pytest > test_a > test_twice": Failed,
			"pytest > test_a > test_skip": Skipped, "pytest > test_a > test_xfail": Skipped,
			"pytest > test_a.TestGroup > test_n[1]": Passed, "pytest > test_a.TestGroup > test_n[2]": Passed,
		},
		[]string{"pytest > test_broken failed outside any test"},
		map[string]Silence{"pytest > test_broken": unbuilt},
	}, []string{`"café" == "<tea>"`, "No module named 'missing'", "left open"}},
}

func sample(t testing.TB, file string) string {
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRealReports(t *testing.T) {
	for _, s := range samples {
		text := sample(t, s.file)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "utf-8", "utf-16", 1))
		forms := map[string]string{"plain": text, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16}
		if s.format == junit {
			forms["Latin-1"], _ = charmap.ISO8859_1.NewEncoder().String(strings.Replace(text, "utf-8", "ISO-8859-1", 1))
		}
		for form, text := range forms {
			t.Run(s.file+"/"+form, func(t *testing.T) {
				got, shown := read(t, s.format, text)
				if !reflect.DeepEqual(*got, s.want) {
					t.Errorf("got  %q\nwant %q", *got, s.want)
				}
				for _, want := range s.shows {
					if !strings.Contains(shown, want) {
						t.Errorf("%q is not in:\n%s", want, shown)
					}
				}
				if s.shows == nil && shown != "" || strings.Contains(shown, `"Action"`) || strings.Contains(shown, "unfinished") {
					t.Errorf("shows what is no failure:\n%s", shown)
				}
				if slow, err := Read(s.format, iotest.OneByteReader(strings.NewReader(text)), nil); err != nil || !reflect.DeepEqual(slow, got) {
					t.Errorf("byte by byte: %v, %v", slow, err)
				}
			})
		}
	}
}

func TestACutReportHasProblems(t *testing.T) {
	for format, text := range map[plan.ReportFormat]string{
		goTest: strings.TrimSpace(sample(t, "go-cached.jsonl")),
		tap:    "ok 1 - a\n    ok 1 - b\n    1..1\nok 2 - c\n  ---\n  ...\n1..2",
		junit:  `<?xml version="1.0"?><testsuites><testsuite><testcase name="a"><![CDATA[x]]></testcase></testsuite></testsuites>`,
	} {
		for n := range len(text) + 1 {
			if r, _ := read(t, format, text[:n]); (len(r.Problems) == 0) != (n == len(text)) {
				t.Fatalf("%q: %q", text[:n], r.Problems)
			}
		}
	}
}

func TestDialects(t *testing.T) {
	for _, c := range []struct {
		format  plan.ReportFormat
		text    string
		want    tests
		problem string
	}{
		{tap, "1..2\nok\nokay\nok 2 # skip", tests{"(unnamed)": Passed, "(unnamed) #2": Skipped}, ""},
		{tap, "1..2\nok 1 a\nBail out! no disk", tests{"a": Passed}, "no disk"},
		{tap, "ok 1 a\nok 9 printed\n1..1", tests{"a": Passed, "printed": Passed}, "planned 1 tests and has 2"},
		{tap, "    ok 1 printed\nok 1 a # time=3ms\n1..1", tests{"a": Passed}, ""},
		{tap, "    not ok 1 b\n    1..1\nok 1 a\n1..1", tests{"a": Passed, "a > b": Failed}, ""},
		{tap, "    ok 1 b\n    1..2\nok 1 a\n1..1", tests{"a": Passed, "a > b": Passed}, "a planned 2"},
		{tap, "1..1\nok 1 - f # time=1ms {\n    1..1\n    ok 1 - a # time=1ms\n}", tests{"f > a": Passed}, ""},
		{tap, "TAP version 13\nok 1 a\n1..1\nTAP version 13\nnot ok 1 b\n1..1", tests{"a": Passed, "b": Failed}, ""},
		{tap, "not ok 1 \"before all\" hook\n1..1", tests{}, "outside any test"},
		{junit, `<testsuite></testsuite>`, tests{}, ""},
		{junit, `<testsuite><testcase name="a" status="notrun"/></testsuite>`, tests{"a": Skipped}, ""},
		{junit, "<testsuite><testcase name='a>b'><skipped/><error>\x1b[31m</error></testcase></testsuite>", tests{"a>b": Failed}, ""},
		{junit, `<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>`, tests{"a": Passed}, ""},
		{junit, `<testsuite><system-out><testcase name="a"/><![CDATA[</system-out><testcase/>]]></system-out><!-- <testcase/> --></testsuite>`, tests{}, ""},
		{junit, `<testsuite errors="1"><testcase name="a"/></testsuite>`, tests{"a": Passed}, "does not list"},
		{junit, `<testsuite name="s"><error/></testsuite>`, tests{}, "s failed outside"},
		{junit, `<html><testsuite><testcase name="a"/></testsuite></html>`, tests{}, "not JUnit"},
		{goTest, "ok  \tm\t0.1s\n", tests{}, "-json"},
		{goTest, "FAIL\tm [build failed]\n", tests{}, "build failed"},
		{goTest, `{"Action":"pass","Test":"TestNeverRun"}` + "\n" + `{"Action":"pass"}`, tests{}, ""},
	} {
		got, _ := read(t, c.format, c.text)
		if problems := strings.Join(got.Problems, "\n"); !maps.Equal(got.Tests, c.want) || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
			t.Errorf("%s\ngot %q", c.text, *got)
		}
	}
}

func TestLost(t *testing.T) {
	for _, c := range []struct {
		before, after     tests
		vanished, skipped []string
	}{
		{tests{"a": Passed, "b": Failed, "c": Skipped, "d": Failed}, tests{"a": Skipped, "d": Passed, "new": Passed}, []string{"b"}, []string{"a"}},
		{tests{"a": Passed, "a #2": Passed}, tests{"a": Passed}, []string{"a #2"}, nil},
		{tests{"a": Passed, "a #2": Skipped}, tests{"a": Skipped, "a #2": Passed}, nil, nil},
		{tests{"a (12ms)": Passed, "b (1.5s)": Passed}, tests{"a": Passed, "b (900ms)": Skipped}, nil, []string{"b (1.5s)"}},
		{tests{"waits 1s": Passed, "waits 2s": Passed}, tests{"waits 2s": Passed}, []string{"waits 1s"}, nil},
		{tests{"case 1": Passed}, tests{"case 2": Passed}, []string{"case 1"}, nil},
		{tests{"/my home/w1/a.js > x": Passed, "m.T//h/w1": Passed}, tests{"/my home/w2/a.js > x": Passed, "m.T//h/w2": Passed}, nil, nil},
		{tests{"/h/w1/a.js > x": Passed}, tests{"/h/w2/b.js > x": Passed}, []string{"/h/w1/a.js > x"}, nil},
		{tests{"m/a/b.T/x": Passed}, tests{"m/a/c.T/x": Passed}, []string{"m/a/b.T/x"}, nil},
		{tests{"a": Failed}, tests{"a > b": Passed}, nil, nil},
	} {
		vanished, skipped := (&Report{Tests: c.after}).Lost(&Report{Tests: c.before})
		if !slices.Equal(vanished, c.vanished) || !slices.Equal(skipped, c.skipped) {
			t.Errorf("%q to %q: vanished %q, skipped %q", c.before, c.after, vanished, skipped)
		}
	}
}

func TestCounts(t *testing.T) {
	r := Report{Tests: tests{"c": Failed, "b": Failed, "a": Passed, "d": Skipped}}
	if r.Passes() != 1 || !slices.Equal(r.Failures(), []string{"b", "c"}) {
		t.Error(r.Passes(), r.Failures())
	}
}

func repeated(piece string, n int) io.Reader {
	readers := make([]io.Reader, n)
	for i := range readers {
		readers[i] = strings.NewReader(piece)
	}
	return io.MultiReader(readers...)
}

func TestHugeOutputTakesLittleMemory(t *testing.T) {
	for _, c := range []struct {
		format        plan.ReportFormat
		before, after string
	}{
		{tap, "not ok 1 a\n# ", "\n1..1"},
		{goTest, "", "\n" + `{"Action":"fail","Test":"a"}` + "\n" + `{"Action":"fail"}`},
		{junit, `<testsuite><testcase name="a"><failure>`, `</failure></testcase></testsuite>`},
		{junit, `<testsuite><testcase name="a"><failure message="`, `"/></testcase></testsuite>`},
	} {
		var before, after runtime.MemStats
		var shown bytes.Buffer
		in := io.MultiReader(strings.NewReader(c.before), repeated(strings.Repeat("x", 1e6), 400), strings.NewReader(c.after))
		runtime.ReadMemStats(&before)
		r, err := Read(c.format, in, &shown)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || len(r.Failures()) != 1 || r.Problems != nil || used > 4<<20 || shown.Len() > 20<<10 {
			t.Errorf("%s: %v, %v; allocated %d, showed %d", c.before, r, err, used, shown.Len())
		}
	}
}

func TestLimits(t *testing.T) {
	for format, piece := range map[plan.ReportFormat]string{tap: "ok\n", junit: "<testsuite><testcase/></testsuite>"} {
		in := strings.NewReader(strings.Repeat(piece, 2*maxTests))
		if _, err := Read(format, in, nil); !errors.Is(err, errTooLarge) || in.Len() > 0 {
			t.Errorf("%s: %v, with %d bytes unread", format, err, in.Len())
		}
	}
	if _, shown := read(t, tap, strings.Repeat("not ok\n", 50_000)); len(shown) > maxReadable || !strings.Contains(shown, "not shown") {
		t.Errorf("showed %d bytes", len(shown))
	}
	for _, format := range []plan.ReportFormat{goTest, junit, tap} {
		if _, err := Read(format, iotest.ErrReader(os.ErrClosed), nil); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func fuzz(f *testing.F, format plan.ReportFormat) {
	for _, s := range samples {
		if s.format == format {
			f.Add(sample(f, s.file))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := strings.NewReader(text)
		r, err := Read(format, in, nil)
		if in.Len() > 0 {
			t.Fatal("not drained")
		}
		if errors.Is(err, errTooLarge) {
			return
		}
		var stored Report
		data, marshalErr := json.Marshal(r)
		if err := errors.Join(err, marshalErr, json.Unmarshal(data, &stored)); err != nil || !reflect.DeepEqual(&stored, r) {
			t.Fatalf("%v was stored as %v: %v", r, stored, err)
		}
		if vanished, _ := new(Report).Lost(r); len(vanished) != r.Passes()+len(r.Failures()) {
			t.Fatalf("%q vanished of %v", vanished, r)
		}
	})
}

func FuzzGoTest(f *testing.F) { fuzz(f, goTest) }
func FuzzJUnit(f *testing.F)  { fuzz(f, junit) }
func FuzzTAP(f *testing.F)    { fuzz(f, tap) }

func BenchmarkTenThousandTests(b *testing.B) {
	for format, c := range map[plan.ReportFormat]struct{ before, each, after string }{
		goTest: {"", `{"Action":"run","Test":"T%d"}` + "\n" + `{"Action":"pass","Test":"T%[1]d"}` + "\n", `{"Action":"pass"}`},
		junit:  {"<testsuite>", `<testcase classname="c" name="t%d" time="0.1"/>`, "</testsuite>"},
		tap:    {"1..10000\n", "ok %d - t%[1]d\n  ---\n  duration_ms: 1\n  ...\n", ""},
	} {
		text := []byte(c.before)
		for i := range 10_000 {
			text = fmt.Appendf(text, c.each, i)
		}
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				if r, _ := read(b, format, string(text)+c.after); r.Passes() != 10_000 {
					b.Fatal(r.Problems)
				}
			}
		})
	}
}

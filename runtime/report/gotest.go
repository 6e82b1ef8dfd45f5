package report

import (
	"bufio"
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// goEvent is a line of `go test -json`; see `go doc test2json` and `go help buildjson`.
// What a test prints arrives inside Output, where it is never taken for a result.
type goEvent struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
}

// maxHeld bounds the output kept for tests that have not ended yet.
const maxHeld = 8 << 20

type goReader struct {
	*builder
	packages map[string]*goPackage // those that have not ended
	builds   excerpt               // the compiler's output, until a build fails
	other    excerpt               // lines that are not events
	held     int
	events   bool
}

type goPackage struct {
	running map[string]*excerpt
	output  excerpt
	// heard is set once a test of it has started, and failed once one has failed.
	heard, failed, unmatched bool
}

func readGoTest(b *builder, in *bufio.Reader) {
	g := &goReader{builder: b, packages: map[string]*goPackage{}}
	b.eachLine(in, g.line)
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		// When a test ends the process with status 0, go gives that test the package's "pass".
		b.problem("%s never finished: a test made it exit, or the report was cut off", name)
		g.abandon(name, g.packages[name])
	}
	if !g.events {
		b.problem("the output has no events of `go test -json`; is -json in argv?")
	}
	if len(b.Problems) > 0 && g.other.total > 0 {
		b.show("Other output:", &g.other)
	}
}

func (g *goReader) line(line []byte, _ bool) {
	var e goEvent
	if bytes.HasPrefix(line, []byte("{")) && json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true)) == nil && e.Action != "" {
		g.events = true
		g.event(e)
		return
	}
	g.other.writeLine(line)
	switch {
	case bytes.HasPrefix(line, []byte("FAIL\t")): // a failed build, before Go 1.24
		g.problem("%s", line[len("FAIL\t"):])
	case bytes.Contains(line, []byte(`{"Time":"`)), bytes.Contains(line, []byte(`{"Action":"`)):
		g.problem("an event is cut off, or mixed with other output")
	}
}

func (g *goReader) event(e goEvent) {
	switch e.Action {
	case "build-output":
		g.builds.write([]byte(e.Output))
		return
	case "build-fail":
		g.problem("%s: the build failed", e.ImportPath)
		g.show("FAIL "+tidy(e.ImportPath)+" (build)", &g.builds)
		g.builds = excerpt{}
		return
	}
	p := g.packages[e.Package]
	if p == nil {
		p = &goPackage{running: map[string]*excerpt{}}
		g.packages[e.Package] = p
		g.hold(1, len(e.Package))
	}
	output := p.running[e.Test]
	status := map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}[e.Action]
	switch {
	case e.Action == "output":
		if output == nil {
			output = &p.output
			p.unmatched = p.unmatched || strings.HasSuffix(e.Output, "[no tests to run]\n")
		}
		g.keep(output, e.Output)
	case e.Action == "run" && e.Test != "" && output == nil:
		p.running[e.Test], p.heard = &excerpt{}, true
		g.hold(1, len(e.Test))
	case status != "" && e.Test == "":
		g.endPackage(e, p)
	case status != "" && (output != nil || status == Failed): // only what was started can pass
		g.endTest(e.Package, e.Test, p, status)
	}
}

func (g *goReader) keep(output *excerpt, text string) {
	for _, framing := range []string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "--- FAIL: "} {
		if strings.HasPrefix(strings.TrimLeft(text, " "), framing) {
			return
		}
	}
	if g.held < maxHeld {
		g.held -= output.size()
		output.write([]byte(text))
		g.held += output.size()
	}
}

func (g *goReader) endTest(pkg, test string, p *goPackage, status Status) {
	output := p.running[test]
	if output == nil {
		output = &excerpt{}
	} else {
		delete(p.running, test)
		g.hold(-1, -len(test))
		g.held -= output.size()
	}
	name := tidy(pkg + "." + test)
	g.merge(name, status)
	if status == Failed {
		p.failed = true
		g.show("FAIL "+name, output)
	}
}

// abandon fails the tests that a timeout, a crash or an exit left unfinished.
func (g *goReader) abandon(pkg string, p *goPackage) {
	for _, test := range slices.Sorted(maps.Keys(p.running)) {
		if !strings.HasPrefix(test, "Benchmark") { // one that succeeds has no closing event
			p.running[test].write([]byte("(the test did not finish)\n"))
			g.endTest(pkg, test, p, Failed)
		}
	}
}

func (g *goReader) endPackage(e goEvent, p *goPackage) {
	g.abandon(e.Package, p)
	switch {
	case p.heard, e.Action == "skip": // it has no test files
	case p.unmatched:
		g.silent(e.Package, unmatched)
	case e.Action == "pass":
		g.silent(e.Package, hollow)
	case e.FailedBuild == "" || strings.HasSuffix(e.FailedBuild, " ["+e.Package+".test]"):
		g.silent(e.Package, unbuilt)
	default:
		g.silent(e.Package, blocked)
	}
	if e.Action == "fail" {
		if !p.failed && (e.FailedBuild == "" || len(g.Problems) == 0) {
			g.problem("%s: the package failed outside any test", e.Package)
		}
		if e.FailedBuild == "" {
			g.show("FAIL "+tidy(e.Package), &p.output)
		}
	}
	delete(g.packages, e.Package)
	g.hold(-1, -len(e.Package))
	g.held -= p.output.size()
}

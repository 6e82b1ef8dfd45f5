package golden

import (
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/lang"
)

type sarifPlace struct {
	PhysicalLocation struct {
		ArtifactLocation struct{ URI, URIBaseID string }
		Region           struct{ StartLine, StartColumn, EndLine, EndColumn int }
	}
	Message struct{ Text string }
}

type sarifRun struct {
	Tool struct {
		Driver struct{ Rules []struct{ ID lang.Code } }
	}
	OriginalURIBaseIDs map[string]struct{ URI string }
	Results            []struct {
		RuleID    lang.Code
		RuleIndex int
		Level     lang.Severity
		Message   struct{ Text string }
		Locations []sarifPlace
		CodeFlows []struct {
			ThreadFlows []struct {
				Locations []struct{ Location sarifPlace }
			}
		}
	}
}

// sarifChecker returns a function that runs a check and holds its log to the official schema.
func sarifChecker(t *testing.T) func(dir string, args ...string) sarifRun {
	dependOnSources(t)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("testdata/sarif/sarif-schema-2.1.0.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(value)
	}
	return func(dir string, args ...string) sarifRun {
		t.Helper()
		out, _ := checkIn(t, dir, append([]string{"--format=sarif", "--"}, args...)...)
		if err := validate(out); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if validate(strings.Replace(out, `"level"`, `"height"`, 1)) == nil {
			t.Fatal("the schema passes a damaged log")
		}
		var log struct{ Runs [1]sarifRun }
		if err := json.Unmarshal([]byte(out), &log, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatal(err)
		}
		return log.Runs[0]
	}
}

func TestSARIFOfEveryCode(t *testing.T) {
	check := sarifChecker(t)
	if run := check(folderWith(t, "plan.hcl", `agent "a" { harness = "claude" }`)); run.Results == nil || len(run.Results) > 0 {
		t.Errorf("a clean plan must have an empty list of results, not %v", run.Results)
	}
	for _, e := range diagnostics.Explanations() {
		run := check(exampleFolder(t, e, e.Faulty()), "plan.hcl")
		if len(run.Results) != 1 {
			t.Fatalf("%s: %d results", e.Code, len(run.Results))
		}
		result := run.Results[0]
		if result.RuleID != e.Code || run.Tool.Driver.Rules[result.RuleIndex].ID != e.Code || result.Level != e.Code.Severity() {
			t.Errorf("%s: the result is %+v", e.Code, result)
		}
		if e.Code != lang.StaleEvidence {
			continue
		}
		var flow []string
		for _, step := range result.CodeFlows[0].ThreadFlows[0].Locations {
			name, _, _ := strings.Cut(step.Location.Message.Text, ":")
			line := strings.Split(e.Faulty(), "\n")[step.Location.PhysicalLocation.Region.StartLine-1]
			if flow = append(flow, name); !strings.Contains(line, `phase "`+name+`"`) {
				t.Errorf("the step %s is placed at %q", name, line)
			}
		}
		if got := strings.Join(flow, " "); got != "verify polish sign_off" {
			t.Errorf("the code flow is %q", got)
		}
	}
}

func TestSARIFPlaces(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these are not names of files there")
	}
	check := sarifChecker(t)
	for _, name := range []string{"a b#c?d%41.hcl", "c:测试.hcl", `[x]\"{y}.hcl`, "-line\nbreak.hcl"} {
		dir := folderWith(t, name, "\ufeff\r\nagent \"😀\" { harness = \"{0}[here](x)\" }\r\n")
		path := lang.RealPath(filepath.Join(dir, name))
		for from, arg := range map[string]string{dir: name, t.TempDir(): path} {
			run := check(from, arg)
			result := run.Results[0]
			at := result.Locations[0].PhysicalLocation
			base, err := url.Parse(run.OriginalURIBaseIDs[at.ArtifactLocation.URIBaseID].URI)
			if err != nil {
				t.Fatal(err)
			}
			uri, err := base.Parse(at.ArtifactLocation.URI)
			if err != nil || uri.Scheme != "file" || uri.Path != path || (at.ArtifactLocation.URIBaseID != "") != (from == dir) {
				t.Errorf("%q from %s: %+v leads to %v (%v)", name, from, at.ArtifactLocation, uri, err)
			}
			if r := at.Region; r.StartLine != 2 || r.StartColumn != 23 || r.EndLine != 2 || r.EndColumn != 37 {
				t.Errorf("the region is %+v", r)
			}
			if !strings.Contains(result.Message.Text, "{{0}}[here] (x)") {
				t.Errorf("a placeholder or a link is left in %q", result.Message.Text)
			}
		}
	}
}

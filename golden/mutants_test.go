package golden

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

var runMutants = flag.Bool("mutants", false, "break the code on purpose, and see that the tests notice")

// mutant is one deliberate fault, and the test that must fail because of it.
type mutant struct {
	name, file, old, new string
	pkg, test            string
}

var mutants = []mutant{
	{
		"a change leaves evidence standing", "compiler/flow/phase.go", "change.voids = true", "change.voids = false",
		"runtime/engine", "TestProver",
	},
	{
		"an exhausted cycle never falls through", "compiler/flow/route.go", "cycle == nil || cycle.OnExhausted == plan.ExhaustedContinue", "cycle == nil || cycle.OnExhausted == plan.OnExhausted(\"\")",
		"runtime/engine", "TestProver",
	},
	{
		"the stale-evidence rule is silent", "compiler/rule_stale_evidence.go", "if commands == nil {", "if len(commands) >= 0 {",
		"runtime/engine", "TestProver",
	},
	{
		"the authority takes any fence", "runtime/authority/turns.go", "launch.Generation.Fence != fence || ", "",
		"runtime/simulation", "TestSample",
	},
	{
		"a result may name any fence", "runtime/worker/result.go", "c.checkFence(result), ", "",
		"runtime/simulation", "TestSample",
	},
	{
		"a cell's file is not synced", "runtime/store/dir.go", "errors.Join(writeDurably(file, data, 0), file.Close())", "func() error { file.WriteAt(data, 0); return file.Close() }()",
		"runtime/simulation", "TestSample",
	},
	{
		"a cell's folder is not synced", "runtime/store/dir.go", "if err := d.Sync(); err != nil {", "if err := error(nil); err != nil {",
		"runtime/simulation", "TestSample",
	},
	{
		"the journal is not synced", "runtime/store/journal.go", "j.failed = writeDurably(j.file, batch, j.size)", "_, j.failed = j.file.WriteAt(batch, j.size)",
		"runtime/simulation", "TestSample",
	},
	{
		"a cell that another published is not synced", "runtime/store/cell.go", "c.Dir.Sync()", "error(nil)",
		"runtime/simulation", "TestFound",
	},
	{
		"evidence is not bound to its tree", "runtime/evidence/evaluate.go", "subject.Tree != t.Tree || subject.TreeVersion != t.TreeVersion", "subject == nil",
		"runtime/simulation", "TestSample",
	},
	{
		"the loser of a launch spawns", "runtime/driver/flight.go", "f.seat.From); !f.crossed {", "f.seat.From); err != nil {",
		"runtime/simulation", "TestSample",
	},
	{
		"external effects run again unasked", "runtime/driver/settle.go", "standing.Close == nil && standing.Launch.Verdict == authority.Crossed", "standing.Launch.Verdict == authority.LaunchVerdict(\"\")",
		"runtime/simulation", "TestSample",
	},
}

// TestMutants shows that the checks can fail. It builds each fault through an overlay, so the sources are never touched.
func TestMutants(t *testing.T) {
	if !*runMutants {
		t.Skip("it builds the code once for each fault; run it with -mutants")
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			out, err := m.command(t).CombinedOutput()
			if err == nil || !strings.Contains(string(out), "--- FAIL: "+m.test) {
				t.Errorf("%s did not notice: %v\n%.2000s", m.test, err, out)
			} else {
				t.Logf("%.500s", out)
			}
		})
	}
}

func (m mutant) command(t *testing.T) *exec.Cmd {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join("..", m.file))
	must(err)
	source, err := os.ReadFile(original)
	must(err)
	if n := strings.Count(string(source), m.old); n != 1 {
		t.Fatalf("%s holds %q %d times", m.file, m.old, n)
	}
	broken, overlay := filepath.Join(t.TempDir(), "broken.go"), filepath.Join(t.TempDir(), "overlay.json")
	must(os.WriteFile(broken, []byte(strings.Replace(string(source), m.old, m.new, 1)), 0o600))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {original: broken}})
	must(err)
	must(os.WriteFile(overlay, replace, 0o600))
	return exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-failfast", "-run", "^"+m.test+"$", "../"+m.pkg)
}

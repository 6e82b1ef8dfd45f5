package eval

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/process"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func taskSet(dir, name string, verify func(id string) []string, files []wire.File, ids ...string) *wire.TaskSet {
	set := wire.TaskSet{Version: 1, ID: name, Source: wire.Source{Kind: wire.Bundled, Identifier: "cairn-offline-fake-v1", Files: files}}
	for _, id := range ids {
		argv := verify(id)
		t := wire.Task{ID: id, Prepare: wire.Command{Program: "true"}, Verify: wire.Command{Program: argv[0], Args: argv[1:]}}
		t.Workspace.Path, t.Limits = ".", wire.Limits{ElapsedMS: 60000, StdoutBytes: 4096}
		set.Tasks = append(set.Tasks, t)
	}
	file := filepath.Join(dir, name+".json")
	must(0, os.WriteFile(file, plan.Canonical(set), 0o600))
	return must(wire.LoadTaskSet(file))
}

// experiment compares two prompts. Its adapter runs script in the source, with the request's fields at hand.
func experiment(t *testing.T, script string, ids ...string) Experiment {
	t.Helper()
	if err := process.Supported(); err != nil {
		t.Skip(err)
	}
	t.Setenv("BCLAW_HOME", t.TempDir())
	dir := t.TempDir()
	t.Setenv("CHECKOUT", dir)
	script = `read -r request; field() { rest=${request#*\"$1\":}; rest=${rest#\"}; echo "${rest%%[\",\}]*}"; }
		task=$(field task_id) arm=$(field arm); cd source
		` + script + `
		echo '{"schema_version":1,"status":"completed",'$more'"observed_capability_digest":"'$(field expected_capability_digest)'"}'`
	adapter := wire.Adapter{Version: 1, ID: "a", Command: wire.Command{Program: "sh", Args: []string{"-c", script}}}
	adapter.TurnSemantics.ID, adapter.TurnSemantics.Description = "step", "A step"
	files := []wire.File{{Path: "prompt", Content: "old"}, {Path: "check.sh", Content: "test -f done"}, {Path: "later.sh", Content: "SECRET"}}
	return Experiment{
		Kind: WithCandidate, Scope: Offline, Adapter: must(wire.ParseAdapter(filepath.Join(dir, "adapter.json"), plan.Canonical(adapter))),
		Tasks:  taskSet(dir, "tasks", func(string) []string { return []string{"sh", "check.sh"} }, files, ids...),
		Arms:   []Arm{{ID: wire.Baseline}, {ID: wire.Treatment, Files: Files{"prompt": []byte("new"), "more/rules": []byte("x")}}},
		Passes: []wire.Pass{wire.Run1}, Repetitions: 1, Seed: "s",
	}
}

func observeAll(t *testing.T, e Experiment) *Outcome {
	t.Helper()
	return must(must(New(t.Context(), e)).Run(t.Context(), Options{Output: t.TempDir(), Jobs: 2}))
}

func wantEndings(t *testing.T, o *Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, one := range o.Observations {
		got = append(got, fmt.Sprintf("%s %s %s eligible=%t", one.Task, one.Verdict, one.Reason, one.Eligible()))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestACandidateIsHashedAfterTheAdapter(t *testing.T) {
	e := experiment(t, `grep -q new prompt && [ $CAIRN_CAPABILITY_LONG_PLAN = 0 ] && touch done
		case $task in edits) echo n > prompt;; deletes) rm -r more;; links) mv more less; ln -s less more;; esac`, "keeps", "edits", "deletes", "links")
	e.Arms = e.Arms[1:]
	e.Arms[0].Capabilities = wire.Capabilities{{ID: "long-plan"}}
	wantEndings(t, observeAll(t, e), "keeps passed  eligible=true", "edits unknown candidate_mismatch eligible=false",
		"deletes unknown candidate_mismatch eligible=false", "links unknown candidate_mismatch eligible=false")
}

func TestACandidateStaysInItsArm(t *testing.T) {
	wantEndings(t, observeAll(t, experiment(t, `grep -q new prompt && touch done`, "a")), "a failed verifier_nonzero eligible=true", "a passed  eligible=true")
}

func TestACandidateCannotReplaceTheVerifierOrLeaveTheSource(t *testing.T) {
	for _, name := range []string{"check.sh", "../up", "/root", ".git/config", "a/./b", "tasks.json"} {
		e := experiment(t, "", "a")
		e.Arms[1].Files = Files{name: nil}
		if _, err := New(t.Context(), e); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLimitsCapEveryRun(t *testing.T) {
	e := experiment(t, `[ $(field elapsed_ms) = 60000 ] && [ $(field stdout_bytes) = 200 ] && touch done; [ $task = wordy ] && printf %200s`, "brief", "wordy")
	e.Arms, e.Limits = e.Arms[:1], wire.Limits{ElapsedMS: 99999, StdoutBytes: 200}
	wantEndings(t, observeAll(t, e), "brief passed  eligible=true", "wordy unknown stdout_overflow eligible=false")
}

func TestUnseenTasksAndTheirVerifiersCannotBeRead(t *testing.T) {
	if !process.CanConfine() {
		t.Skip("needs Landlock")
	}
	e := experiment(t, `for f in later.sh $CHECKOUT/held.json $CHECKOUT/checks/*/run; do cat $f >/dev/null 2>&1 || touch done; cat $f >/dev/null 2>&1 && exit 1; done`, "a")
	dir, ids := filepath.Dir(e.Tasks.Path), []string{"inside"}
	for i := range manyVerifiers + 1 {
		ids = append(ids, fmt.Sprint(i))
		must(0, writeFile(filepath.Join(dir, "checks", fmt.Sprint(i), "run"), nil, 0o700))
	}
	held := taskSet(dir, "held", func(id string) []string {
		if id == "inside" {
			return []string{"sh", "later.sh"}
		}
		return []string{"checks/" + id + "/run"}
	}, e.Tasks.Source.Files, ids...)
	e.Arms = e.Arms[:1]
	wantEndings(t, observeAll(t, e), "a unknown adapter_exit eligible=false")
	e.Unseen = []*wire.TaskSet{held}
	wantEndings(t, observeAll(t, e), "a passed  eligible=true")
	if secrets := must(New(t.Context(), e)).reach.verifiers; len(secrets) > 3 {
		t.Errorf("each launch pays for %d secret paths", len(secrets))
	}
}

func TestAdmissionStopsAndALaterRunGoesOn(t *testing.T) {
	p, output := must(New(t.Context(), experiment(t, "touch done", "a", "b", "c"))), t.TempDir()
	first := must(p.Run(t.Context(), Options{Output: output, Jobs: 2, Admit: func(p Progress) bool { return p.Settled+p.Running < 3 }}))
	if want := (Progress{Total: 6, Settled: 3}); first.Progress != want || first.Report.Status != Partial {
		t.Fatalf("got %+v, %s", first.Progress, first.Report.Status)
	}
	observed, admitted := 0, 0
	second := must(p.Run(t.Context(), Options{Output: output, Observe: func(Observation, Progress) { observed++ }, Admit: func(Progress) bool { admitted++; return true }}))
	if want := (Progress{Total: 6, Settled: 6, Earlier: 3}); second.Progress != want || observed != 6 || admitted != 3 {
		t.Errorf("got %+v, with %d observed and %d admitted", second.Progress, observed, admitted)
	}
	if plan.Sum(must(os.ReadFile(second.ReportPath))) != second.ReportDigest {
		t.Error("the report's digest is not of its file")
	}
}

func TestInterleavingIsPairedAndSeeded(t *testing.T) {
	var ids []string
	for i := range 200 {
		ids = append(ids, fmt.Sprint("t", i))
	}
	e := experiment(t, "", ids...)
	e.Interleave, e.Repetitions, e.Passes = true, 2, []wire.Pass{wire.Run1, wire.Run2}
	slots, baselineFirst := e.schedule(), 0
	for i := 0; i < len(slots); i += 2 {
		a, b := slots[i], slots[i+1]
		if a.Arm == b.Arm || a.Task != b.Task || a.Seed != b.Seed || a.Pass != b.Pass || (a.Pass == wire.Run2) != (a.after >= 0) || a.after >= i {
			t.Fatalf("%+v and %+v are no pair", a, b)
		}
		if a.Arm == wire.Baseline {
			baselineFirst++
		}
	}
	// Of 800 fair tosses, five standard deviations are 71.
	if len(slots) != 1600 || baselineFirst < 329 || baselineFirst > 471 {
		t.Errorf("the baseline goes first in %d of %d pairs", baselineFirst, len(slots)/2)
	}
	if !slices.Equal(slots, e.schedule()) {
		t.Error("one seed gives two orders")
	}
	e.Seed = "other"
	if slices.EqualFunc(slots, e.schedule(), func(a, b slot) bool { return a.ID == b.ID }) {
		t.Error("two seeds give one order")
	}
}

// Task a saves 10 tokens once and 30 once, b saves 2 in its one whole pair, and c reports none.
func TestTheTaskIsTheUnitAndUnreportedIsNotZero(t *testing.T) {
	e := experiment(t, `case $task-$(field repetition)-$(field pass) in
		a-?-run1) n=100;; a-0-run2) n=90;; a-1-run2) n=70;; b-?-run1) n=10;; b-0-run2) n=8;; esac
		more=${n:+'"usage":{"total_tokens":'$n'},'}`, "a", "b", "c")
	e.Arms, e.Passes, e.Repetitions = e.Arms[:1], []wire.Pass{wire.Run1, wire.Run2}, 2
	outcome := observeAll(t, e)
	turns, tokens := outcome.Report.Aggregates[0], outcome.Report.Aggregates[1]
	if turns.Estimate != nil || turns.Uncertainty.Interval != nil || turns.Missing.Count != 3 {
		t.Errorf("turns, which no one reported: %+v", turns)
	}
	interval := tokens.Uncertainty.Interval
	if math.Abs(*tokens.Estimate+11) > 1e-9 || interval.Low != -20 || interval.High != -2 || *tokens.Levels[0].Value != 55 || *tokens.Levels[1].Value != 44 {
		t.Errorf("tokens: %s", plan.Canonical(tokens))
	}
	if got := fmt.Sprint(tokens.Tasks, tokens.Missing, tokens.Warnings); got != "[a b] {1 [total_tokens_missing]} [small_sample]" {
		t.Error(got)
	}
	if silent := outcome.Observations[2]; silent.Tokens() != nil || silent.Cost() != nil {
		t.Errorf("%s has figures", silent.ID)
	}
}

func TestAVerifierThatChangesOnTheDiskStopsTheRun(t *testing.T) {
	e := experiment(t, "", "a")
	dir := filepath.Dir(e.Tasks.Path)
	must(0, writeFile(filepath.Join(dir, "tools", "verify"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	e.Tasks, e.Arms = taskSet(dir, "tasks", func(string) []string { return []string{"tools/verify"} }, e.Tasks.Source.Files, "a"), e.Arms[:1]
	p := must(New(t.Context(), e))
	must(0, os.WriteFile(filepath.Join(dir, "tools", "verify"), []byte("#!/bin/sh\n"), 0o700))
	outcome, err := p.Run(t.Context(), Options{Output: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "changed while the experiment ran") || outcome.Settled != 0 {
		t.Errorf("got %v, with %+v", err, outcome.Progress)
	}
}

// The report's schema allows only Cairnkeep's eight, whatever a form's catalogue is.
func TestAReportListsTheStandardCapabilities(t *testing.T) {
	e := experiment(t, "touch done", "a")
	own := wire.Capabilities{{ID: "long.plan", Enabled: true}, {ID: "wiki"}}
	e.Arms = []Arm{{ID: wire.Baseline, Capabilities: own}}
	report := observeAll(t, e).Report
	want, _ := wire.DefaultCapabilities().Without("wiki")
	if o := report.Observations[0]; !slices.Equal(o.Expected, want) || !slices.Equal(o.Observed, want) || o.ExpectedDigest != own.Digest().Hex() {
		t.Errorf("the report has %v and %v, with the digest %s", o.Expected, o.Observed, o.ExpectedDigest)
	}
	if !slices.Contains(report.Warnings, OwnCatalogue) {
		t.Errorf("its warnings are %v", report.Warnings)
	}
}

func TestAVerifiersHelpersArePinnedWithIt(t *testing.T) {
	e := experiment(t, "true", "a")
	dir := realPath(filepath.Dir(e.Tasks.Path))
	files := []wire.File{{Path: "checks/judge", Content: "#!/bin/sh"}, {Path: "checks/lib/helper", Content: "false"}}
	for _, file := range files {
		must(0, writeFile(filepath.Join(dir, file.Path), []byte("edited"), 0o700))
	}
	e.Tasks, e.VerifierGlobs = taskSet(dir, "tasks", func(string) []string { return []string{"checks/judge"} }, files, "a"), []string{"checks/**"}
	if got := must(New(t.Context(), e)).Scripts(); got[filepath.Join(dir, "checks/lib/helper")] != plan.Sum([]byte("edited")) {
		t.Errorf("the scripts are %v", got)
	}
}

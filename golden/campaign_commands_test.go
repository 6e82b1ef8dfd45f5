package golden

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"bclaw/compiler/plan"
	ctl "bclaw/runtime/campaign/control"
)

func init() {
	maps.Copy(scriptCommands, map[string]func(*testscript.TestScript, bool, []string){
		"tuning":  command(scriptedCampaign, 0, ""),
		"reaches": command(reaches, 2, "GATE|OUTCOME ARG..."),
		"opens":   command(opens, 1, "GATE|OUTCOME..."),
		"killing": command(killing, 1, "GATE|OUTCOME"),
		"unvary":  command(unvary, 0, ""),
	})
}

// tuning is project with testdata/campaign.txtar, two task sets, and a form.hcl that is pinned to them.
func scriptedCampaign(ts *testscript.TestScript, _ []string) {
	projectWith(ts, "campaign.txtar")
	ts.Check(os.Chmod(ts.MkAbs("eval/adapter.sh"), 0o755))
	source := strings.TrimSpace(git(ts, "rev-parse", "HEAD"))
	for _, set := range []string{"exploration", "held-out"} {
		var tasks []string
		for i := 1; i <= 6; i++ {
			tasks = append(tasks, fmt.Sprintf(`{"id": "%[1]c%[2]d", "input": "The %[3]s task %[2]d.", "workspace": {"path": "."},
 "prepare": {"program": "true", "args": []}, "verify": {"program": "sh", "args": ["checks/judge.sh"]},
 "limits": {"elapsed_ms": 120000, "stdout_bytes": 4096}}`, set[0], i, set))
		}
		write(ts, "eval/"+set+".json", fmt.Sprintf(`{"schema_version": 1, "id": %q, "source": {"kind": "git", "repository": ".", "revision": %q}, "tasks": [%s]}`,
			set, source, strings.Join(tasks, ",\n")))
	}
	commit(ts, nil)
	form := strings.Replace(ts.ReadFile("form.hcl"), "@HEAD@", strings.TrimSpace(git(ts, "rev-parse", "HEAD")), 1)
	write(ts, "form.hcl", regexp.MustCompile(`@\S+@`).ReplaceAllStringFunc(form, func(name string) string {
		return string(plan.Sum([]byte(ts.ReadFile(strings.Trim(name, "@")))))
	}))
	commit(ts, nil)
}

// standing reads the object that a campaign's command printed, sets $ID, $GATE, $DIGEST and $STORED, and returns its gate or outcome.
func standing(ts *testscript.TestScript, text string) string {
	var is struct {
		ID      string `json:"campaign_id"`
		Outcome string `json:"outcome"`
		Gate    string `json:"gate"`
		Digest  string `json:"digest"`
	}
	ts.Check(json.Unmarshal([]byte(text), &is))
	for name, value := range map[string]string{"ID": is.ID, "GATE": is.Gate, "DIGEST": is.Digest, "STORED": ".git/bclaw/campaigns/" + is.ID} {
		ts.Setenv(name, value)
	}
	return cmp.Or(is.Gate, is.Outcome)
}

// reaches GATE|OUTCOME ARGS... runs bclaw campaign ARGS --json, and requires that it stops there, with
// the exit status for that and a record that passes an audit. It leaves what a person is told in stdout.
func reaches(ts *testscript.TestScript, args []string) {
	status := cmp.Or(map[string]string{"accepted": "0", "cancelled": "5"}[args[0]], "3")
	if slices.Contains(ctl.Gates, ctl.Gate(args[0])) {
		status = "4"
	}
	if args[1] != "run" && args[1] != "resume" && args[0] != "manual_resolution" {
		status = "0"
	}
	exits(ts, slices.Concat([]string{status, "bclaw", "campaign"}, args[1:], []string{"--json"}))
	told := ts.ReadFile("stderr")
	if got := standing(ts, ts.ReadFile("stdout")); got != args[0] {
		ts.Fatalf("the campaign is at %q, want %s", got, args[0])
	}
	ts.Check(ts.Exec("bclaw", "campaign", "audit", ts.Getenv("ID")))
	fmt.Fprint(ts.Stdout(), told)
}

// opens GATE|OUTCOME... approves the gate that waits and resumes, once for each, and requires that the campaign then reaches it.
func opens(ts *testscript.TestScript, stops []string) {
	for i, stop := range stops {
		approveGate(ts)
		if i == len(stops)-1 {
			reaches(ts, []string{stop, "resume", ts.Getenv("ID")})
			return
		}
		exits(ts, []string{"4", "bclaw", "campaign", "resume", "--json", ts.Getenv("ID")})
		if got := standing(ts, ts.ReadFile("stdout")); got != stop {
			ts.Fatalf("the campaign is at %q, want %s", got, stop)
		}
	}
}

func approveGate(ts *testscript.TestScript) {
	ts.Check(ts.Exec("bclaw", "campaign", "approve", ts.Getenv("GATE"), ts.Getenv("DIGEST"), ts.Getenv("ID")))
}

// killing GATE|OUTCOME is opens, but sends each driver a SIGKILL, each time a little later, until one gets there first.
func killing(ts *testscript.TestScript, args []string) {
	approveGate(ts)
	random := rand.New(rand.NewPCG(1, 2))
	for delay := time.Millisecond; delay < hang; delay += time.Duration(random.Int64N(int64(delay/4 + time.Millisecond))) {
		script := fmt.Sprintf(`bclaw campaign resume --json "$ID" & sleep %.4f; kill -KILL $!; wait $!; echo "exit $?" >&2`, delay.Seconds())
		ts.Check(ts.Exec("sh", "-c", script))
		if !strings.HasSuffix(ts.ReadFile("stderr"), "exit 137\n") {
			if ts.ReadFile("stdout") == "" {
				ts.Fatalf("a driver failed after %s", delay)
			}
			break
		}
	}
	reaches(ts, []string{args[0], "resume", ts.Getenv("ID")})
}

// unvary is scrub for what a campaign printed in stdout.
func unvary(ts *testscript.TestScript, _ []string) {
	text := strings.ReplaceAll(ts.ReadFile("stdout"), ts.Getenv("ID"), "<id>")
	leaveScrubbed(ts, regexp.MustCompile(`(USD,|running time +\S+ ) \S+ of`).ReplaceAllString(text, "$1 <duration> of"), "")
}

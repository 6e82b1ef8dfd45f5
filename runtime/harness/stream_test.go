package harness

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/txtar"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/process"
)

var update = flag.Bool("update", false, "rewrite what the captured streams are expected to say")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

// launch is a Stream, with what it has done so far.
type launch struct {
	*Stream
	written  bytes.Buffer
	ended    atomic.Bool
	out, err io.Writer
}

func newLaunch(t *testing.T, harness plan.Harness) *launch {
	t.Helper()
	cli, known := For(harness)
	if !known {
		t.Fatalf("no CLI is named %s", harness)
	}
	l := new(launch)
	l.Stream = cli.NewStream(&l.written, process.NewMasker([]string{"A_TOKEN=correct-horse-battery"}), func() { l.ended.Store(true) })
	l.out, l.err = l.Writers()
	return l
}

// endsWithin lets a bubble's time pass.
func (l *launch) endsWithin(d time.Duration) bool {
	time.Sleep(d)
	synctest.Wait()
	return l.ended.Load()
}

// TestCaptured reads what the real CLIs printed. A file is named CLI-CASE.txtar, and its status is -1 if the CLI never exited.
func TestCaptured(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("there are no captured streams")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			harness, _, _ := strings.Cut(filepath.Base(name), "-")
			status, _ := strconv.Atoi(strings.TrimSpace(string(archive.Files[0].Data)))
			// A pipe may cut a stream anywhere.
			for _, size := range []int{1, 61, 1 << 20} {
				var got string
				synctest.Test(t, func(t *testing.T) {
					got = replay(newLaunch(t, plan.Harness(harness)), archive.Files[1].Data, archive.Files[2].Data, size, status)
				})
				if want := &archive.Files[3].Data; *update {
					*want = []byte(got)
					err = os.WriteFile(name, txtar.Format(archive), 0o644)
				} else if got != string(*want) {
					err = fmt.Errorf("in pieces of %d bytes, got\n%s\nwant\n%s", size, got, *want)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func replay(l *launch, stdout, stderr []byte, size, status int) string {
	for piece := range slices.Chunk(stderr, size) {
		_, _ = l.err.Write(piece)
	}
	for piece := range slices.Chunk(stdout, size) {
		_, _ = l.out.Write(piece)
	}
	ended := status == -1 && l.endsWithin(30*time.Second)
	o := l.Close(status)
	return fmt.Sprintf("%s\nended by us: %t\nfinished: %t\nfinal: %q\nfailure: %s\nusage: %s\ndenied: %q\n",
		&l.written, ended, o.Finished, o.Final, plan.Canonical(o.Failure), plan.Canonical(o.Usage), o.Denied)
}

const (
	claudeSays   = `{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}` + "\n"
	claudeEnds   = `{"type":"result","subtype":"success","result":"Done."}` + "\n"
	claudeRetry  = `{"type":"system","subtype":"api_retry","error_status":%d,"retry_delay_ms":%d}` + "\n"
	opencodeAsks = "timestamp=T level=INFO run=1 message=stream modelID=m small=false agent=build\n"
	opencodeErrs = `timestamp=T level=ERROR run=1 message="stream error" modelID=m small=false agent=build error.error="Slow down"` + "\n"
)

func TestWhenACLIIsEnded(t *testing.T) {
	const loggedIn, working = `{"type":"system","subtype":"init","apiKeySource":"none"}` + "\n", `{"type":"step_start"}` + "\n"
	refused, unanswered := fmt.Sprintf(claudeRetry, 401, 500), `{"type":"error","message":"Reconnecting..."}`+"\n"
	const stops = working + `{"type":"step_finish","part":{"reason":"stop"}}` + "\n"
	for _, c := range []struct {
		name           string
		harness        plan.Harness
		stdout, stderr string
		after          time.Duration
		want           bool
	}{
		{"not at once after its result", plan.HarnessClaude, claudeEnds, "", time.Second, false},
		{"when it lingers", plan.HarnessClaude, claudeEnds, "", linger, true},
		{"not when it goes on after a result", plan.HarnessClaude, claudeEnds + fmt.Sprintf(claudeSays, "More."), "", time.Hour, false},
		{"not while it renews a token", plan.HarnessClaude, loggedIn + refused + refused, "", time.Hour, false},
		{"when renewing does not help", plan.HarnessClaude, loggedIn + refused + refused + refused, "", 0, true},
		{"not in a short rate limit", plan.HarnessClaude, fmt.Sprintf(claudeRetry, 429, 30_000), "", time.Hour, false},
		{"not while its tries are bounded", plan.HarnessCodex, strings.Repeat(unanswered, 11), "", time.Hour, false},
		{"when they are not", plan.HarnessCodex, strings.Repeat(unanswered, 12), "", 0, true},
		{"not when it tries again", plan.HarnessOpenCode, "", opencodeErrs + opencodeAsks, time.Hour, false},
		{"when it lingers", plan.HarnessOpenCode, stops, opencodeAsks + opencodeErrs + opencodeAsks, linger, true},
		{"not when it asks again after a stop", plan.HarnessOpenCode, stops, opencodeAsks + opencodeAsks, time.Hour, false},
		{"not soon when it has work to lose", plan.HarnessOpenCode, working, opencodeErrs, longWait, false},
		{"when it sleeps on", plan.HarnessOpenCode, working, opencodeErrs, 2 * longWait, true},
	} {
		t.Run(string(c.harness)+" "+c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := newLaunch(t, c.harness)
				fmt.Fprint(l.out, c.stdout)
				fmt.Fprint(l.err, c.stderr)
				if got := l.endsWithin(c.after); got != c.want {
					t.Errorf("ended: %t, want %t", got, c.want)
				}
				l.Close(-1)
			})
		})
	}
}

func TestCutsShowNoPartOfACredential(t *testing.T) {
	for shift := range 24 {
		l := newLaunch(t, plan.HarnessClaude)
		fmt.Fprintf(l.out, claudeSays, strings.Repeat("x", maxSaid/2-shift)+"correct-horse-battery"+strings.Repeat("y", maxSaid))
		if all := l.written.String() + l.Close(0).Recap; strings.Contains(all, "corr") || len(all) > maxSaid+2*maxPrinted {
			t.Fatalf("at %d, a part shows or the text is not cut: %d bytes", shift, len(all))
		}
	}
	l := newLaunch(t, plan.HarnessGemini)
	for _, piece := range []string{"It is correct-ho", "rse-battery."} {
		fmt.Fprintf(l.out, `{"type":"message","role":"assistant","content":%q}`+"\n", piece)
	}
	fmt.Fprint(l.out, `{"type":"result","status":"success"}`)
	if final := l.Close(0).Final; final != "It is [masked]." || l.written.String() != "says   It is [masked].\n" {
		t.Errorf("got %q, and the transcript %q", final, &l.written)
	}
}

func TestAnOverlongLineIsPassedOver(t *testing.T) {
	l := newLaunch(t, plan.HarnessClaude)
	fmt.Fprintf(l.out, claudeSays+claudeEnds, strings.Repeat("x", maxLine))
	if o := l.Close(0); !o.Finished || l.written.Len() > 0 {
		t.Errorf("finished: %t, with a transcript of %d bytes", o.Finished, l.written.Len())
	}
}

func TestWhenALimitLifts(t *testing.T) {
	now := time.Date(2030, time.March, 1, 9, 0, 0, 0, time.FixedZone("", 3600))
	for message, want := range map[string]string{
		"You’ve hit your usage limit. Try again at 9:21 PM.":                   "2030-03-01T20:22:00Z",
		"You’ve hit your usage limit, or try again at Mar 3rd, 2030 12:05 AM.": "2030-03-02T23:06:00Z",
		"You’ve hit your usage limit. Try again later.":                        "0001-01-01T00:00:00Z",
	} {
		if got := codexLifts(message, now).UTC().Format(time.RFC3339); got != want || codexCause(message) != attempt.CauseUsageLimit {
			t.Errorf("%s: got %s and %s, want %s", message, codexCause(message), got, want)
		}
	}
	l := newLaunch(t, plan.HarnessGemini)
	l.now = func() time.Time { return now }
	fmt.Fprintln(l.out, `{"type":"result","status":"error","error":{"message":"[API Error: Your quota will reset after 1h2m3s.]"}}`)
	if got := l.Close(429 % 256).Failure.Until; !got.Equal(now.Add(3723 * time.Second)) {
		t.Errorf("gemini's limit lifts at %s", got)
	}
}

func TestATurnThatIsEndedWhileItIsRefused(t *testing.T) {
	const cancelled = `{"type":"result","status":"error","error":{"message":"Operation cancelled."}}` + "\n"
	for _, c := range []struct {
		harness        plan.Harness
		stdout, stderr string
		want           attempt.Cause
	}{
		{plan.HarnessClaude, fmt.Sprintf(claudeRetry, 429, 500), "", attempt.CauseUsageLimit},
		{plan.HarnessClaude, fmt.Sprintf(claudeRetry, 0, 500), "", attempt.CauseServer},
		{plan.HarnessClaude, fmt.Sprintf(claudeSays+claudeRetry, "At work.", 429, 500), "", ""},
		{plan.HarnessCodex, `{"type":"error","message":"Reconnecting... 1/5 (unexpected status 401)"}`, "", attempt.CauseAuth},
		{plan.HarnessGemini, cancelled, "Attempt 1 failed with status 429. Retrying with backoff...\n", attempt.CauseUsageLimit},
	} {
		l := newLaunch(t, c.harness)
		fmt.Fprint(l.err, c.stderr)
		fmt.Fprint(l.out, c.stdout)
		if got := cmp.Or(l.Close(-1).Failure, new(attempt.Failure)).Cause; got != c.want {
			t.Errorf("%s%s: got %q, want %q", c.stderr, c.stdout, got, c.want)
		}
	}
}

func TestWhatARefusedTurnReportsIsCharged(t *testing.T) {
	l := newLaunch(t, plan.HarnessClaude)
	fmt.Fprint(l.out, `{"type":"result","is_error":true,"api_error_status":429,"total_cost_usd":0.5,"usage":{"input_tokens":7}}`)
	if got := string(plan.Canonical(l.Close(1).Usage)); got != `{"cost_usd":0.5,"input_tokens":7,"output_tokens":0}` {
		t.Error(got)
	}
}

func TestAReaderKeepsTheUsersOpenCodeRules(t *testing.T) {
	cli, _ := For(plan.HarnessOpenCode)
	env := cli.Invoke(Turn{Env: []string{`OPENCODE_PERMISSION={"webfetch":"deny"}`}}).Env
	if got := process.Getenv(env, "OPENCODE_PERMISSION"); got != `{"webfetch":"deny","edit":"deny","bash":"deny"}` {
		t.Error(got)
	}
}

func TestGeminisExitStatusAlone(t *testing.T) {
	for status, want := range map[int]attempt.Cause{145: attempt.CauseAuth, 173: attempt.CauseUsageLimit, 147: ""} {
		if got := cmp.Or(newLaunch(t, plan.HarnessGemini).Close(status).Failure, new(attempt.Failure)).Cause; got != want {
			t.Errorf("%d: got %q, want %q", status, got, want)
		}
	}
}

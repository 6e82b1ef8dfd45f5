package golden

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkSpeedDurablePeer sets 100 turns against 100 activities on Temporal's development server, which keeps them in a file.
func BenchmarkSpeedDurablePeer(b *testing.B) {
	tr := newBench(b, "temporal")
	peer := tr.path("peer")
	if out, err := exec.Command("go", "build", "-C", "temporal", "-o", peer, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	tr.check(err)
	address := free.Addr().String()
	tr.check(free.Close())
	server := exec.Command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1",
		"--port", strings.TrimPrefix(address, "127.0.0.1:"), "--db-filename", tr.path("temporal.db"),
		// By default it looks for work 20 times a second, which would be all that was timed.
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=10000")
	server.Env = []string{"HOME=" + tr.path("home"), "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	tr.check(server.Start())
	b.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	if !eventually(func() bool { return tr.start(peer, address).wait() == 0 }) {
		b.Fatal("the server does not answer")
	}
	tr.versus(b, turns(100, false), succeeds(peer, address))
}

// BenchmarkSpeedEval sets each observation against making and removing a worktree.
func BenchmarkSpeedEval(b *testing.B) {
	for _, observations := range []int{60, 600} {
		b.Run(fmt.Sprint(observations), func(b *testing.B) {
			tr := newBench(b)
			const idle = `{"program": "true", "args": []}`
			tasks := make([]string, observations/2)
			for i := range tasks {
				tasks[i] = fmt.Sprintf(`{"id": "t%d", "input": "Task %[1]d", "workspace": {"path": "."}, "prepare": %s, "verify": %[2]s,
					"limits": {"elapsed_ms": 10000, "stdout_bytes": 4096}}`, i, idle)
			}
			tr.put("tasks.json", fmt.Sprintf(`{"schema_version": 1, "id": "idle", "source": {"kind": "git", "repository": ".", "revision": %q}, "tasks": [%s]}`,
				strings.TrimSpace(tr.must("git", "rev-parse", "HEAD")), strings.Join(tasks, ",")))
			tr.commit()
			const ours = `"$0" eval run --task-set tasks.json --adapter adapter.json --output "../report$$" --json | grep '"failed":0,"unknown":0'`
			const theirs = `for n in $(seq "$0"); do git worktree add --detach ../peer && git worktree remove ../peer || exit; done`
			tr.versus(b, succeeds("sh", "-c", ours, binDir+"/bclaw"), succeeds("sh", "-c", theirs, fmt.Sprint(observations)))
		})
	}
}

// BenchmarkSpeedTools sets the commands that have no peer against starting the binary.
func BenchmarkSpeedTools(b *testing.B) {
	for _, line := range []string{"fmt --check long.hcl", "compile long.hcl", "plan long.hcl", "graph long.hcl --format svg", "test tested.hcl", "show", "show --html", "log", "audit"} {
		b.Run(line, func(b *testing.B) {
			tr := newBench(b)
			tr.must("bclaw", turns(10, true).argv[1:]...)
			tr.versus(b, succeeds(strings.Fields("bclaw "+line)...), version)
		})
	}
}

package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// With SUPERVISE set, the test binary stands in for a bclaw that runs its
// arguments again and again.
func TestMain(m *testing.M) {
	dir := os.Getenv("SUPERVISE")
	if dir == "" {
		os.Exit(m.Run())
	}
	s, err := NewSupervisor(dir)
	for err == nil {
		_, err = s.Run(context.Background(), Spec{Argv: os.Args[1:], Env: os.Environ()})
	}
	panic(err)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func supervisor(t testing.TB, dir string) *Supervisor {
	s, err := NewSupervisor(dir)
	must(t, err)
	return s
}

func shell(dir, script string) Spec {
	return Spec{Argv: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}, Timeout: 2 * time.Minute}
}

func run(t testing.TB, s *Supervisor, spec Spec) (Exit, string) {
	t.Helper()
	var out bytes.Buffer
	spec.Stdout, spec.Stderr = &out, &out
	exit, err := s.Run(t.Context(), spec)
	must(t, err)
	return exit, out.String()
}

// daemon is shell that leaves a process with no tie to its starter, and waits
// until that has put its pid in the file name.
func daemon(name string) string {
	return fmt.Sprintf(`(env -i setsid sh -c 'echo $$ > %s; exec sleep 60' <&- >&- 2>&- &); until [ -s %[1]s ]; do sleep 0.01; done; `, name)
}

func awaitPid(t *testing.T, dir, name string) int {
	t.Helper()
	for range 3000 {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return pid
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("%s never appeared", name)
	return 0
}

func alive(pid int) bool {
	p, ok := inspect(pid)
	return ok && !p.dead
}

func wantReaped(t *testing.T, pid int) {
	t.Helper()
	if p, ok := inspect(pid); ok {
		t.Errorf("still there: %+v", p)
	}
}

func TestExits(t *testing.T) {
	s, dir := supervisor(t, t.TempDir()), t.TempDir()
	for script, want := range map[string]string{
		"cat":        "exit status 0",
		"exit 3":     "exit status 3",
		"kill -9 $$": "ended by signal 9 (killed)",
		"kill 0":     "ended by signal 15 (terminated)",
	} {
		if exit, _ := run(t, s, shell(dir, script)); exit.String() != want || exit.Success() != (script == "cat") {
			t.Errorf("%s: %+v, want %s", script, exit, want)
		}
	}
}

func TestInputAndOutput(t *testing.T) {
	dir := t.TempDir()
	spec := shell(dir, `cat; echo "$A" >&2; echo "$PWD" > /dev/stdout; ls /proc/self/fd`)
	spec.Stdin, spec.Env = filepath.Join(dir, "in"), append(spec.Env, "A=old", "PWD=/", "A=new")
	must(t, os.WriteFile(spec.Stdin, []byte("brief\n"), 0o600))
	openAnyway, err := exec.Command("ls", "/proc/self/fd").Output()
	must(t, err)
	if CanConfine() {
		spec.Confine = &Confinement{Secret: []string{t.TempDir()}}
	}
	if _, out := run(t, supervisor(t, t.TempDir()), spec); out != "brief\nnew\n"+dir+"\n"+string(openAnyway) {
		t.Errorf("got %q", out)
	}
}

func TestStartErrors(t *testing.T) {
	s, dir := supervisor(t, t.TempDir()), t.TempDir()
	must(t, os.WriteFile(dir+"/plain", []byte("#!/bin/sh\n"), 0o644))
	must(t, os.WriteFile(dir+"/bare", []byte("true\n"), 0o755))
	must(t, os.WriteFile(dir+"/crlf", []byte("#!/bin/sh\r\n"), 0o755))
	t.Chdir(dir)
	for _, c := range []struct{ program, dir, want string }{
		{"bare", dir, "not found on PATH"},
		{"./none", dir, "no such file"},
		{"./plain", dir, "chmod +x"},
		{"./bare", dir, "#! line"},
		{"./crlf", dir, "CRLF"},
		{"/bin/true", dir + "/none", "no folder"},
	} {
		_, err := s.Run(t.Context(), Spec{Argv: []string{c.program}, Dir: c.dir, Env: []string{"PATH=.:/bin"}, Stdout: NewTail(1)})
		if _, ok := errors.AsType[*StartError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want a StartError with %q", c.program, err, c.want)
		}
	}
}

func TestNothingOutlivesItsTurn(t *testing.T) {
	const record = `sh -c 'echo $$ > pid; exec sleep 60'`
	const wait = ` until [ -s pid ]; do sleep 0.01; done; `
	for name, script := range map[string]string{
		"holds the pipes": record + " &" + wait,
		"own session":     "setsid " + record + " &" + wait,
		"cuts every tie":  daemon("pid"),
		"stopped":         daemon("pid") + "kill -STOP $(cat pid); ",
		"ignores TERM":    "trap '' TERM; " + daemon("pid"),
		"deep":            `setsid sh -c "setsid sleep 60 & echo \$! > pid; wait" &` + wait,
		"drops the mark":  "prlimit --locks=unlimited --rttime=unlimited " + record + " &" + wait,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if exit, out := run(t, supervisor(t, t.TempDir()), shell(dir, script+"echo last")); !exit.Success() || out != "last\n" {
				t.Errorf("%v: %q", exit, out)
			}
			wantReaped(t, awaitPid(t, dir, "pid"))
		})
	}
}

func TestOrphansAreReapedDuringATurn(t *testing.T) {
	script := daemon("pid") + `kill $(cat pid); while kill -0 $(cat pid); do sleep 0.01; done`
	if exit, _ := run(t, supervisor(t, t.TempDir()), shell(t.TempDir(), script)); !exit.Success() {
		t.Error(exit)
	}
}

func TestTimeout(t *testing.T) {
	for script, want := range map[string]Exit{
		"trap '' TERM; sleep 60":                                   {Code: -1, Signal: syscall.SIGKILL},
		"trap 'sleep 0.2 && exit 0; exit 1' TERM; sleep 60 & wait": {Code: 0},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			spec := shell(t.TempDir(), script)
			spec.Timeout, want.Elapsed, want.TimedOut = time.Second, time.Second, true
			if exit, _ := run(t, supervisor(t, t.TempDir()), spec); exit != want || exit.Success() || exit.String() != "timed out after 1s" {
				t.Errorf("got %#v", exit)
			}
		})
	}
}

// background runs spec until the returned function is called.
func background(t *testing.T, s *Supervisor, spec Spec) (cancel func()) {
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		if exit, err := s.Run(ctx, spec); err != nil || !exit.Cancelled {
			t.Errorf("%v, %v; want it cancelled", exit, err)
		}
	})
	t.Cleanup(wg.Wait)
	return func() { stop(); wg.Wait() }
}

func TestParallelTurnsKeepTheirDaemons(t *testing.T) {
	s, dir := supervisor(t, t.TempDir()), t.TempDir()
	cancel := background(t, s, shell(dir, "until [ -s b ]; do sleep 0.01; done; "+daemon("a")+"sleep 60"))
	run(t, s, shell(dir, daemon("b")+"until [ -s a ]; do sleep 0.01; done"))
	wantReaped(t, awaitPid(t, dir, "b"))
	a := awaitPid(t, dir, "a")
	if !alive(a) {
		t.Error("one turn's end took the other's daemon")
	}
	cancel()
	wantReaped(t, a)
}

// Some of the os/exec children start while this process holds a mark.
func TestOtherChildrenAreLeftAlone(t *testing.T) {
	s, dir := supervisor(t, t.TempDir()), t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if err := exec.Command("sleep", "0.005").Run(); err != nil {
					t.Error(err)
				}
			}
		})
		wg.Go(func() {
			for range 50 {
				var out bytes.Buffer
				spec := shell(dir, "setsid sleep 60 & echo $!")
				spec.Stdout = &out
				if exit, err := s.Run(t.Context(), spec); err != nil || !exit.Success() {
					t.Error(exit, err)
				}
				pid, _ := strconv.Atoi(strings.TrimSpace(out.String()))
				wantReaped(t, pid)
			}
		})
	}
	wg.Wait()
}

func TestNestedSupervisor(t *testing.T) {
	dir := t.TempDir()
	spec := shell(dir, `"$0" sh -c "$1" & until [ -s pid ]; do sleep 0.01; done; kill -9 $!`)
	spec.Argv = append(spec.Argv, os.Args[0], daemon("pid")+"sleep 60")
	spec.Env = append(spec.Env, "SUPERVISE="+t.TempDir())
	run(t, supervisor(t, t.TempDir()), spec)
	wantReaped(t, awaitPid(t, dir, "pid"))
}

func otherSupervisor(t *testing.T, state, dir, script string) (kill func()) {
	cmd := exec.Command(os.Args[0], "sh", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SUPERVISE="+state)
	must(t, cmd.Start())
	return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

func TestEndStrays(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	background(t, supervisor(t, t.TempDir()), shell(dir, daemon("bystander")+"sleep 60"))
	bystander := awaitPid(t, dir, "bystander")
	kill := otherSupervisor(t, root+"/state", dir, daemon("daemon")+"echo $$ > worker; exec sleep 60")
	worker := awaitPid(t, dir, "worker")
	kill()

	must(t, exec.Command("cp", "-a", root+"/state", root+"/copy").Run())
	if n, err := supervisor(t, root+"/copy").EndStrays(); n != 0 || err != nil || !alive(worker) {
		t.Errorf("a copy of the folder ended %d: %v", n, err)
	}
	must(t, os.Rename(root+"/state", root+"/moved"))
	n, err := supervisor(t, root+"/moved").EndStrays()
	if n != 2 || err != nil || alive(worker) || alive(awaitPid(t, dir, "daemon")) || !alive(bystander) {
		t.Errorf("ended %d, want the worker and its daemon only: %v", n, err)
	}
}

func TestEndStraysAfterAKillAtAnyInstant(t *testing.T) {
	state, dir := t.TempDir(), realPath(t.TempDir())
	for i := range 60 {
		kill := otherSupervisor(t, state, dir, "env -i setsid sleep 60 &")
		time.Sleep(time.Duration(i) * 300 * time.Microsecond)
		kill()
		_, err := supervisor(t, state).EndStrays()
		must(t, err)
		left, err := search(func(p procInfo) bool {
			cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.pid))
			return cwd == dir
		})
		if len(left) > 0 || err != nil {
			t.Fatalf("kill %d left %v: %v", i, left, err)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFailingWriterDoesNotBlockTheChild(t *testing.T) {
	spec := shell(t.TempDir(), "head -c 1000000 /dev/zero")
	spec.Stdout = writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	spec.Stderr = spec.Stdout
	if exit, err := supervisor(t, t.TempDir()).Run(t.Context(), spec); !exit.Success() || !errors.Is(err, syscall.ENOSPC) {
		t.Error(exit, err)
	}
}

func TestASlowWriterGetsEverythingThoughAStrangerHoldsThePipe(t *testing.T) {
	dir, got := t.TempDir(), 0
	spec := shell(dir, "echo $$ > pid; echo; until [ -e held ]; do sleep 0.01; done; head -c 200000 /dev/zero")
	spec.Stdout = writerFunc(func(p []byte) (int, error) {
		if got == 0 {
			pipe, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", awaitPid(t, dir, "pid")), os.O_WRONLY, 0)
			t.Cleanup(func() { _ = pipe.Close() })
			if err := errors.Join(err, os.WriteFile(dir+"/held", nil, 0o600)); err != nil {
				return 0, err
			}
		}
		time.Sleep(30 * time.Millisecond)
		got += len(p)
		return len(p), nil
	})
	if _, err := supervisor(t, t.TempDir()).Run(t.Context(), spec); err != nil || got != 200001 {
		t.Error(got, err)
	}
}

func flood(t testing.TB, size int) (allocated uint64) {
	dir := t.TempDir()
	log := NewLog(dir+"/log", NewMasker([]string{"A_TOKEN=0123456789"}))
	spec := shell(dir, fmt.Sprint("head -c ", size, " /dev/zero"))
	spec.Stdout = log
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := supervisor(t, dir).Run(t.Context(), spec)
	must(t, errors.Join(err, log.Close()))
	runtime.ReadMemStats(&after)
	if log.total != int64(size) {
		t.Errorf("got %d bytes", log.total)
	}
	return after.TotalAlloc - before.TotalAlloc
}

func TestAFloodTakesLittleMemory(t *testing.T) {
	if allocated := flood(t, 200e6); allocated > 32<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func BenchmarkFlood(b *testing.B) {
	b.SetBytes(400e6)
	for b.Loop() {
		flood(b, 400e6)
	}
}

func BenchmarkSpawn(b *testing.B) {
	b.Run("os-exec", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.Command("/bin/true").Run())
		}
	})
	for _, name := range []string{"free", "confined"} {
		b.Run(name, func(b *testing.B) {
			s, spec := supervisor(b, b.TempDir()), confinedShell(b, "")
			spec.Argv, spec.Stdout, spec.Stderr = []string{"/bin/true"}, NewTail(1), NewTail(1)
			spec.Confine.Writable = slices.Concat(spec.Confine.Writable, BuildCaches(spec.Env))
			if name == "free" {
				spec.Confine = nil
			}
			for b.Loop() {
				if exit, err := s.Run(b.Context(), spec); err != nil || !exit.Success() {
					b.Fatal(exit, err)
				}
			}
		})
	}
}

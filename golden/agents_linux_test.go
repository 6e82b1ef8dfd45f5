package golden

import (
	"errors"
	"flag"
	"maps"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"bclaw/golden/fakemodel"
	"bclaw/runtime/harness"
)

// clisVariable names the folder that was given to npm install --prefix. The CLIs on PATH are never used: they may be logged in.
const clisVariable = "BCLAW_TEST_CLIS"

var isolated = flag.Bool("isolated", false, "for TestAgents itself: it is in its network namespace")

// TestAgents drives the real agent CLIs against a fake model, where there is no network but loopback.
// It runs agents/each/*.txtar once for each CLI, which is $CLI, and agents/once/*.txtar once.
func TestAgents(t *testing.T) {
	prefix := os.Getenv(clisVariable)
	if prefix == "" {
		t.Skipf("set %s to a folder where npm has installed the agent CLIs, as .ci/run does", clisVariable)
	}
	if !*isolated {
		dependOnSources(t)
		isolate(t)
		return
	}
	raiseLoopback(t)
	programs := linkPrograms(t, prefix)
	commands := maps.Clone(scriptCommands)
	commands["model"], commands["login"] = command(serveModel, 1, "SCRIPT"), command(serveLogin, 0, "")
	run := func(name, dir string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join("agents", dir), Cmds: commands, Condition: condition,
				Setup: func(env *testscript.Env) error {
					// Of our own environment, testscript has passed on only PATH.
					env.Setenv("PATH", programs+":/usr/bin:/bin")
					env.Setenv("CLI", name)
					plan, err := os.ReadFile(filepath.Join("testdata", "agents.hcl"))
					return errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, "plan.hcl"), plan, 0o644), setup(env))
				},
			})
		})
	}
	for _, cli := range harness.CLIs() {
		run(cli.Program, "each")
	}
	run("once", "once")
}

// isolate runs the test again, as root in a user namespace with a network of its own.
func isolate(t *testing.T) {
	_, below, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	cmd := exec.Command(os.Args[0], "-isolated", "-test.run=^TestAgents$/"+below, "-test.v="+flag.Lookup("test.v").Value.String())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatalf("in a network namespace: %v", err)
	}
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	request, requestErr := unix.NewIfreq("lo")
	devices, listErr := net.Interfaces()
	if err := errors.Join(err, requestErr, listErr); err != nil {
		t.Fatal(err)
	}
	for _, device := range devices {
		if device.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this is no new network namespace", device.Name)
		}
	}
	request.SetUint16(unix.IFF_UP)
	if err := errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket)); err != nil {
		t.Fatal(err)
	}
}

// linkPrograms returns a folder that holds the CLIs, the node that two of them need, and go.
func linkPrograms(t *testing.T, prefix string) string {
	dir := t.TempDir()
	programs := []string{"node", "go"}
	for _, cli := range harness.CLIs() {
		programs = append(programs, filepath.Join(prefix, "node_modules", ".bin", cli.Program))
		manifest, err := os.ReadFile(filepath.Join(prefix, "node_modules", cli.Package, "package.json"))
		if err != nil || !strings.Contains(string(manifest), `"version": "`+cli.Tested+`"`) {
			t.Fatalf("%s has no %s@%s (%v)", prefix, cli.Package, cli.Tested, err)
		}
	}
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err == nil {
			err = os.Symlink(path, filepath.Join(dir, filepath.Base(program)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// model SCRIPT starts a fake model, and points every CLI at it with the user's settings
// of testdata/agents.txtar. The script may hold variables. Its requests go to the file $REQUESTS.
func serveModel(ts *testscript.TestScript, args []string) {
	home := ts.Getenv("HOME")
	log, err := os.Create(filepath.Join(home, "requests"))
	ts.Check(err)
	server := httptest.NewServer(&fakemodel.Model{Script: expandBraced(ts, ts.ReadFile(args[0])), Log: log})
	ts.Defer(func() { server.Close(); _ = log.Close() })
	ts.Setenv("REQUESTS", log.Name())
	ts.Setenv("MODEL", server.URL)

	settings, err := txtar.ParseFile(filepath.Join("testdata", "agents.txtar"))
	ts.Check(err)
	for _, file := range settings.Files {
		text := expandBraced(ts, string(file.Data))
		if file.Name != "environment" {
			write(ts, filepath.Join(home, file.Name), text)
			continue
		}
		for entry := range strings.FieldsSeq(text) {
			name, value, _ := strings.Cut(entry, "=")
			ts.Setenv(name, value)
		}
	}
}

// expandBraced leaves a bare $NAME for the agent's shell.
func expandBraced(ts *testscript.TestScript, text string) string {
	for _, name := range []string{"WORK", "HOME", "BCLAW_HOME", "MODEL"} {
		text = strings.ReplaceAll(text, "${"+name+"}", ts.Getenv(name))
	}
	return text
}

// login starts a fake of the service that renews claude's tokens.
func serveLogin(ts *testscript.TestScript, _ []string) {
	login, err := fakemodel.NewLogin()
	ts.Check(err)
	proxy := httptest.NewServer(login)
	ts.Defer(func() { proxy.Close(); login.Close() })
	certificate := filepath.Join(ts.Getenv("HOME"), "login.pem")
	write(ts, certificate, string(login.Certificate))
	ts.Setenv("NODE_EXTRA_CA_CERTS", certificate)
	ts.Setenv("HTTPS_PROXY", proxy.URL)
	ts.Setenv("NO_PROXY", "127.0.0.1")
}

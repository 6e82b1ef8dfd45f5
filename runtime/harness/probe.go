package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/semver"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
)

// UnknownVersion follows the name of a CLI that tells none.
const UnknownVersion = "(version unknown)"

// Probe finds an agent's CLI, and returns its name and version: "claude 2.1.358". It refuses
// only on evidence that no turn could run, since a wrapper may tell little about itself.
// It calls no model. dir is where the agent's relative paths start, and env is the user's
// environment, to which the agent's own is added. A command or an outside worker has no version.
func Probe(ctx context.Context, agent plan.Agent, dir string, env []string) (version string, err error) {
	if agent.Harness == plan.HarnessCommand || agent.Harness == plan.HarnessExternal {
		return "", nil
	}
	cli, known := For(agent.Harness)
	if !known {
		return "", fmt.Errorf("this bclaw cannot drive the harness %q: use harness = \"command\" with the program's argv", agent.Harness)
	}
	env = process.WithEnv(env, agent.Env)
	argv, unknown := cli.argv(agent), cli.Program+" "+UnknownVersion
	switch _, err := process.LookPath(argv[0], dir, env); {
	case err == nil:
	case len(agent.Argv) == 0:
		return "", fmt.Errorf("%s is not on PATH: install it (npm install -g %s), or give its full path as the agent's argv", cli.Program, cli.Package)
	case strings.Contains(argv[0], "/") && filepath.IsLocal(argv[0]):
		// The workspace's set-up may install it.
		return unknown, nil
	default:
		return "", err
	}

	said, exit, err := ask(ctx, argv, []string{"--version"}, dir, env)
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut, exit.Cancelled:
		return unknown, nil
	case !exit.Success():
		return "", fmt.Errorf("'%s --version' fails (%s); mend or reinstall it: %.500s", strings.Join(argv, " "), exit, said)
	}
	number := versionNumber().FindStringSubmatch(said)
	if number == nil {
		return unknown, nil
	}
	if version = cli.Program + " " + number[1]; number[1] == cli.Tested {
		return version, nil
	}
	help, exit, err := ask(ctx, argv, cli.help, dir, env)
	if flag := cli.lacks(number[1], help); flag != "" && exit.Success() {
		return "", fmt.Errorf("%s has no %s, which bclaw needs: install a version that has (npm install -g %s@%s)", version, flag, cli.Package, cli.Tested)
	}
	return version, err
}

// lacks returns a needed flag that a version's help shows to be missing, or "". Flags are seldom
// taken away, so against a version after the tested one only a table of them counts.
func (c CLI) lacks(version, help string) string {
	words := strings.FieldsFunc(help, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') })
	telling := len(helpRow().FindAllString(help, 2)) == 2
	if semver.Compare("v"+version, "v"+c.Tested) < 0 {
		telling = slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") })
	}
	for _, flag := range c.needs {
		if telling && !slices.Contains(words, flag) {
			return flag
		}
	}
	return ""
}

// OwnSandbox reports whether an agent's CLI brings a sandbox that is seen to hold here.
// That of codex needs user namespaces, which containers often forbid.
func OwnSandbox(ctx context.Context, agent plan.Agent, dir string, env []string) bool {
	cli, _ := For(agent.Harness)
	if cli.Harness != plan.HarnessCodex {
		return false
	}
	// A subcommand that it does not know, it would take for a prompt.
	help, _, _ := ask(ctx, cli.argv(agent), []string{"--help"}, dir, env)
	if !regexp.MustCompile(`(?m)^ +sandbox  `).MatchString(help) {
		return false
	}
	trial := append(codexSandbox(process.Bounds{}, "sandbox"), "--", "sh", "-c", "(: > trial) || printf 'write %s' refused")
	said, _, _ := ask(ctx, cli.argv(agent), trial, dir, env)
	return strings.Contains(said, "write refused")
}

// versionNumber passes over the versions in a runtime's warnings, which do not lead their line.
var versionNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:[\w-]+ ){0,3}v?(\d+\.\d+\.\d+[\w.+-]{0,60})`)
})

var helpRow = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s+--?\w`) })

// ask runs a CLI with some arguments in a scratch folder, outside any project whose settings could start
// hooks, and returns what it printed. It is cancelled if it takes them for a turn, and prints an event.
func ask(ctx context.Context, argv, args []string, dir string, env []string) (said string, exit process.Exit, err error) {
	scratch, err := os.MkdirTemp("", "bclaw-")
	if err != nil {
		return "", exit, fmt.Errorf("%w; set TMPDIR to a folder that you can write", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	supervisor, err := process.NewSupervisor(filepath.Join(scratch, "family"))
	if err != nil {
		return "", exit, err
	}
	argv = slices.Clone(argv)
	for i, word := range argv {
		path := filepath.Join(dir, word)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && filepath.IsLocal(word) && (i > 0 || strings.Contains(word, "/")) {
			argv[i] = path
		}
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	text := process.NewTail(256 << 10)
	out := &lines{mu: new(sync.Mutex), take: func(line []byte) {
		var event struct {
			Type string `json:"type"`
		}
		if decode(line, &event) && event.Type != "" {
			stop()
		}
	}}
	both := io.MultiWriter(text, out)
	exit, err = supervisor.Run(running, process.Spec{
		Argv: append(argv, args...), Dir: scratch, Env: append(slices.Clip(env), "TMPDIR="+scratch),
		Timeout: 30 * time.Second, Stdout: both, Stderr: both,
	})
	exit.Cancelled = running.Err() != nil
	return strings.TrimSpace(process.NewMasker(env).Mask(string(text.Bytes()))), exit, errors.Join(err, ctx.Err())
}

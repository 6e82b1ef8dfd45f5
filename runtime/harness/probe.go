package harness

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
)

// Probe finds an agent's CLI, checks that it has what a turn needs, and returns
// its name and version: "claude 2.1.358". It calls no model. env is the user's
// environment, to which the agent's own is added. A command or an outside worker has no version.
func Probe(ctx context.Context, agent plan.Agent, env []string) (version string, err error) {
	if agent.Harness == plan.HarnessCommand || agent.Harness == plan.HarnessExternal {
		return "", nil
	}
	cli, known := For(agent.Harness)
	if !known {
		return "", fmt.Errorf("this bclaw cannot drive the harness %q: use harness = \"command\" with the program's argv", agent.Harness)
	}
	env = slices.Clip(env)
	for _, name := range slices.Sorted(maps.Keys(agent.Env)) {
		env = append(env, name+"="+agent.Env[name])
	}
	argv := cli.argv(agent)
	path, err := process.LookPath(argv[0], "", env)
	if err != nil && len(agent.Argv) == 0 {
		return "", fmt.Errorf("%s is not on PATH: install it (npm install -g %s), or give its full path as the agent's argv", cli.Program, cli.Package)
	} else if err != nil {
		return "", err
	}

	var help string
	var helpErr error
	var asked sync.WaitGroup
	asked.Go(func() { help, helpErr = ask(ctx, path, slices.Concat(argv[1:], cli.help), env) })
	said, err := ask(ctx, path, slices.Concat(argv[1:], []string{"--version"}), env)
	asked.Wait()
	if err != nil {
		return "", err
	}
	number := versionNumber().FindStringSubmatch(said)
	if number == nil {
		return "", fmt.Errorf("%s does not seem to be %s: its --version says %.200q", path, cli.Package, said)
	}
	version = cli.Program + " " + number[1]
	if helpErr != nil {
		return "", helpErr
	}
	flags := strings.FieldsFunc(help, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') })
	for _, flag := range cli.needs {
		if !slices.Contains(flags, flag) {
			return "", fmt.Errorf("%s has no %s, which bclaw needs: install a version that has (npm install -g %s@%s)", version, flag, cli.Package, cli.Tested)
		}
	}
	return version, nil
}

// OwnSandbox reports whether an agent's CLI brings a sandbox that can start here.
// That of codex needs user namespaces, which containers often forbid.
func OwnSandbox(ctx context.Context, agent plan.Agent, dir string, env []string) bool {
	cli, _ := For(agent.Harness)
	if cli.Harness != plan.HarnessCodex {
		return false
	}
	argv := cli.argv(agent)
	path, err := process.LookPath(argv[0], dir, env)
	if err == nil {
		_, err = ask(ctx, path, slices.Concat(argv[1:], codexSandbox(process.Bounds{}, "sandbox"), []string{"--", "true"}), env)
	}
	return err == nil
}

// versionNumber passes over the versions in a runtime's warnings, which do not lead their line.
var versionNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:[\w-]+ )?v?(\d+\.\d+\.\d+[\w.+-]{0,60})`)
})

// ask runs a program outside any project, whose settings could start hooks, and returns what it printed.
func ask(ctx context.Context, path string, args, env []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("no answer within a minute"))
	defer cancel()
	out := process.NewTail(256 << 10)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = string(os.PathSeparator), env, out, out, time.Second
	err := cmd.Run()
	said := strings.TrimSpace(process.NewMasker(env).Mask(string(out.Bytes())))
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return said, nil
	}
	return "", fmt.Errorf("'%s %s' fails (%w); mend or reinstall it: %.500s", path, strings.Join(args, " "), err, said)
}

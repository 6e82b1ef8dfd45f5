package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// The identity on every commit that the engine makes.
const (
	authorName  = "bclaw"
	authorEmail = "bclaw@localhost"
)

// repositoryVariables point git at a repository, or at parts of one. Hooks and aliases inherit them.
// GIT_CONFIG_COUNT is not among them: it is how CI systems pass safe.directory and credentials.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_ATTR_SOURCE", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
	"GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX",
	"GIT_NAMESPACE", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH",
	"GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// Environ returns env without the variables that would turn a child's git on another repository.
func Environ(env []string) []string { return without(env, repositoryVariables...) }

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// git is a way to run git. Its methods return changed copies.
type git struct {
	program string
	dir     string
	env     []string
	options []string
	stdin   string
}

// newGit overrides whatever in the user's settings would run a hook, prompt, or skip an fsync.
func newGit(program, dir string) git {
	env := without(Environ(os.Environ()), "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", "GIT_DIFF_OPTS",
		"GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS")
	return git{program: program, dir: dir, env: env}.setenv(
		"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		// Partial clones and LFS may fetch. A prompt from outside the foreground group would stop git for good.
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false",
		"GIT_AUTHOR_NAME="+authorName, "GIT_AUTHOR_EMAIL="+authorEmail,
		"GIT_COMMITTER_NAME="+authorName, "GIT_COMMITTER_EMAIL="+authorEmail,
	).config(
		"core.hooksPath="+os.DevNull, "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false",
		"core.fsync=objects,reference", "core.fsyncMethod=fsync", "core.splitIndex=false",
		"core.safecrlf=false", "core.quotePath=false", "submodule.recurse=false", "i18n.commitEncoding=UTF-8",
	)
}

func (g git) setenv(variables ...string) git {
	g.env = slices.Concat(g.env, variables)
	return g
}

func (g git) config(settings ...string) git {
	g.options = slices.Clip(g.options)
	for _, s := range settings {
		g.options = append(g.options, "-c", s)
	}
	return g
}

func (g git) input(text string) git {
	g.stdin = text
	return g
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, g.program, slices.Concat(g.options, args)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.env, stdout, &stderr
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	cmd.WaitDelay = 2 * time.Second
	detach(cmd)
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // git succeeded, and a helper of its kept a pipe open
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &gitError{command: args[0], stderr: strings.TrimSpace(stderr.String()), err: err}
}

// output returns what git printed, also when it failed.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out, args...)
	return out.String(), err
}

func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// records returns output whose parts each end in NUL.
func (g git) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.output(ctx, args...)
	return splitRecords(out), err
}

func (g git) run(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

func splitRecords(text string) []string {
	parts := strings.Split(text, "\x00")
	return parts[:len(parts)-1]
}

func joinRecords(parts []string) string {
	return strings.Join(append(slices.Clip(parts), ""), "\x00")
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// quote writes text as both config files and fast-import read it.
func quote(text string) string { return `"` + escapes.Replace(text) + `"` }

type gitError struct {
	command, stderr string
	err             error
}

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.err)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

func (e *gitError) Unwrap() error { return e.err }

// exited reports whether git ran and ended with this status. Many commands answer "no" with 1, and die with 128.
func exited(err error, status int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == status
}

// said reports whether git failed with any of these words.
func said(err error, words ...string) bool {
	e, ok := errors.AsType[*gitError](err)
	return ok && slices.ContainsFunc(words, func(w string) bool { return strings.Contains(e.stderr, w) })
}

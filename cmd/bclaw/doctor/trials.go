package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bclaw/runtime/process"
	"bclaw/runtime/store"
)

// nearest returns dir or, until a run has made that, the first thing above it that exists.
func nearest(dir string) string {
	if _, err := os.Lstat(dir); err != nil && filepath.Dir(dir) != dir {
		return nearest(filepath.Dir(dir))
	}
	return dir
}

// links publishes a file on the file system of dir, as the store does.
func (r *Report) links(name, dir, advice string) bool {
	at := nearest(dir)
	scratch, err := os.MkdirTemp(at, ".tmp-doctor-")
	if err != nil {
		r.add(name, Failed, fmt.Sprintf("cannot write in %s: %v", at, reason(err)), advice)
		return false
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if _, err = store.Root(store.Disk(scratch)).Publish("trial", nil); err != nil {
		r.add(name, Failed, strings.ReplaceAll(err.Error(), scratch, at), advice)
		return false
	}
	return r.passes(name, "hard links work for "+dir, nil)
}

// reason leaves out the name of a scratch file, which means nothing to a person.
func reason(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// trial prints the name of each thing that it managed to do.
const trial = `
(echo > "$1/granted/file") && echo work
(echo > "$1/file") && echo escape
(read -r line < "$1/secret/key") && echo spy
exit 0`

// confinement starts a child as a run would, on files made for it, and sees what it can reach.
func (r *Report) confinement(ctx context.Context, home string) {
	const name = "confinement"
	// A run makes its children's temporary folders there.
	if dir, err := os.MkdirTemp("", "bclaw-doctor-"); err != nil || os.Remove(dir) != nil {
		r.add(name, Failed, fmt.Sprintf("cannot write in %s: %v", os.TempDir(), reason(err)), "Set TMPDIR to a folder of yours.")
		return
	}
	switch did, err := tryConfinement(ctx, home); {
	case err != nil:
		r.add(name, Failed, "a trial child could not be run: "+err.Error(), "If confining it is what fails, sandbox = false on each agent and command does without.")
	case !strings.Contains(did, "work"):
		r.add(name, Failed, "a trial child could not write its own folder in "+home, "Set BCLAW_HOME to a folder on a local disk.")
	case did != "work\n":
		r.add(name, Warning, "agents and commands can write wherever you can, and read the device key", "Use Linux 5.19 or later with Landlock enabled, or run bclaw in a container.")
	default:
		r.add(name, OK, "a trial child wrote its own folder, and could not write outside it or read a secret", "")
	}
}

func tryConfinement(ctx context.Context, home string) (did string, err error) {
	dir, err := os.MkdirTemp(home, ".tmp-doctor-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	granted, secret := filepath.Join(dir, "granted"), filepath.Join(dir, "secret")
	if err := errors.Join(os.Mkdir(granted, 0o700), os.Mkdir(secret, 0o700), os.WriteFile(filepath.Join(secret, "key"), []byte("none\n"), 0o600)); err != nil {
		return "", err
	}
	supervisor, err := process.NewSupervisor(filepath.Join(dir, "processes"))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	spec := process.Spec{Argv: []string{"/bin/sh", "-c", trial, "sh", dir}, Dir: granted, Timeout: time.Minute, Stdout: &out}
	if process.CanConfine() {
		spec.Confine = &process.Confinement{Writable: []string{granted}, Protected: []string{home}, Secret: []string{secret}}
	}
	exit, err := supervisor.Run(ctx, spec)
	if err == nil && !exit.Success() {
		err = errors.New(exit.String())
	}
	return out.String(), err
}

package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bclaw/runtime/authority"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/process"
	"bclaw/runtime/workspace"
)

// A lane runs one observation at a time. Each has a folder that the others' programs cannot read.
type lane struct {
	// open holds the observation's folder, and kept what its programs must not see.
	open, kept string
	// The adapter may read less than prepare and verify.
	adapter, judge launcher
}

// A launcher has a supervisor of its own, which keeps the kernel's rules for one set of secrets from launch to launch.
type launcher struct {
	supervisor *process.Supervisor
	confine    process.Confinement
	env        []string
}

// cacheVariables would send a tool outside its folder, where it cannot write. Without them it uses HOME.
var cacheVariables = []string{
	"GOCACHE", "GOMODCACHE", "GOPATH", "GOTMPDIR", "npm_config_cache", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER",
	"PIP_CACHE_DIR", "UV_CACHE_DIR", "CARGO_TARGET_DIR", "CCACHE_DIR",
}

// environ is the operator's environment, less what belongs to an enclosing hook, loop or experiment.
func environ(writable []string) []string {
	return slices.DeleteFunc(workspace.Environ(os.Environ()), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "BCLAW_") || strings.HasPrefix(name, wire.CapabilityPrefix) ||
			slices.Contains(cacheVariables, name) && !covered(realPath(value), writable)
	})
}

// endStrays ends what a killed run left. It had a folder in family for each supervisor.
func endStrays(family string) error {
	entries, _ := os.ReadDir(family) // absent unless a run was killed
	for _, entry := range entries {
		supervisor, err := process.NewSupervisor(filepath.Join(family, entry.Name()))
		if err == nil {
			_, err = supervisor.EndStrays()
		}
		if err != nil {
			return err
		}
	}
	return workspace.RemoveAll(family)
}

// neighbours lists the other entries of a path's folder that start with a prefix.
func neighbours(of, prefix string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(of)) // what cannot be listed cannot be found either
	for _, entry := range entries {
		if name := entry.Name(); name != filepath.Base(of) && strings.HasPrefix(name, prefix) {
			paths = append(paths, filepath.Join(filepath.Dir(of), name))
		}
	}
	return paths
}

func (r *run) makeLanes(device authority.Device, count int) (lanes []*lane, err error) {
	reach, env := &r.reach, environ(r.reach.writable)
	// Loops' worktrees are copies of a checkout, task sets and all.
	worktrees := []string{filepath.Join(device.Dir, "work"), filepath.Join(device.Dir, "spare")}
	results := slices.DeleteFunc(neighbours(r.dir, idPrefix), func(dir string) bool { return !occupied(filepath.Join(dir, journalFile)) })
	// The kernel cannot close a folder inside one that is to take new files.
	results = slices.DeleteFunc(append(results, r.dir), func(dir string) bool { return covered(dir, reach.scratch) })
	shared := slices.Concat(reach.secret, []string{r.template.withheld, device.KeysDir()}, worktrees, neighbours(r.work, ""), results)
	protected := append(slices.Clip(reach.protected), device.Dir)
	folder := func(n int) string { return filepath.Join(r.work, strconv.Itoa(n)) }
	for n := range count {
		l := &lane{open: filepath.Join(folder(n), "o"), kept: filepath.Join(folder(n), "kept")}
		secret := append(slices.Clip(shared), l.kept)
		for other := range count {
			if other != n {
				secret = append(secret, folder(other))
			}
		}
		l.judge = launcher{confine: process.Confinement{Protected: protected, Secret: secret}, env: process.WithoutModelKeys(env)}
		l.adapter = launcher{confine: process.Confinement{Protected: protected, Secret: slices.Concat(secret, reach.verifiers)}, env: env}
		for role, one := range map[string]*launcher{"adapter": &l.adapter, "judge": &l.judge} {
			one.confine.Writable = slices.Concat(reach.writable, reach.scratch)
			if one.supervisor, err = process.NewSupervisor(filepath.Join(r.family(), fmt.Sprint(role, n))); err != nil {
				return nil, err
			}
		}
		if err := errors.Join(os.MkdirAll(l.open, 0o700), os.Mkdir(l.kept, 0o700)); err != nil {
			return nil, err
		}
		lanes = append(lanes, l)
	}
	return lanes, nil
}

// run starts a program for the observation in dir. The error is a *process.StartError, or else ours.
func (l *launcher) run(ctx context.Context, dir string, spec process.Spec) (process.Exit, error) {
	home, tmp := filepath.Join(dir, homeDir), filepath.Join(dir, tmpDir)
	spec.Env = slices.Concat(l.env, spec.Env, []string{
		"HOME=" + home, "TMPDIR=" + tmp, "XDG_RUNTIME_DIR=" + tmp, "XDG_CACHE_HOME=" + home + "/.cache", "XDG_CONFIG_HOME=" + home + "/.config",
		"XDG_DATA_HOME=" + home + "/.local/share", "XDG_STATE_HOME=" + home + "/.local/state", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
	})
	if process.CanConfine() {
		spec.Confine = new(l.confine)
		spec.Confine.Writable = append(slices.Clip(l.confine.Writable), dir)
	}
	exit, err := l.supervisor.Run(ctx, spec)
	if err == nil && !exit.Cancelled && process.DiskFull(dir, !exit.Success()) {
		err = fmt.Errorf("no space left on the disk that holds %s, so the run of %s does not count: free some", dir, spec.Argv[0])
	}
	return exit, err
}

package local

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/workspace"
)

// scratchDir holds the children's temporary folders. Programs put sockets in
// those, and a socket's whole path may take about 100 bytes, so it is not below
// Dir. Its name follows from Dir, so that what a crash leaves is found again.
func (c Config) scratchDir() string {
	return filepath.Join(cmp.Or(c.Temp, os.TempDir()), "bclaw-"+plan.Sum([]byte(c.Dir)).Hex()[:8])
}

// makeScratch never takes a folder that is there: it may be another user's.
func (c Config) makeScratch() (string, error) {
	dir, err := filepath.Abs(c.scratchDir())
	if err == nil {
		err = workspace.RemoveAll(dir)
	}
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to a place for one: %w", err)
	}
	return dir, nil
}

// checkRoom keeps a full disk from passing for a red command or a failed attempt.
func (l *Launcher) checkRoom(c *child, exit process.Exit) error {
	for _, dir := range []string{l.Home, filepath.Dir(l.scratchDir())} {
		if !exit.Cancelled && process.DiskFull(dir, !exit.Success()) {
			return diskFull(dir, "the run of "+c.Argv[0]+" does not count")
		}
	}
	return nil
}

func diskFull(dir, effect string) error {
	return fmt.Errorf("no space left on the disk that holds %s, so %s: free some", dir, effect)
}

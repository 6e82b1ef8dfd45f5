package local

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// spare names the folder where a site's worktree is put by. One that an agent has had never goes to a command.
func (c Config) spare(site string) string {
	switch {
	case c.Spares == "":
		return ""
	case strings.HasPrefix(site, worker.CommandSite):
		return filepath.Join(c.Spares, "command")
	}
	return filepath.Join(c.Spares, "agent")
}

// spareLife is how long the spares of a repository outlast its latest loop. It may have been deleted.
const spareLife = 7 * 24 * time.Hour

func (c Config) removeOldSpares() (err error) {
	if c.Spares == "" {
		return nil
	}
	all := filepath.Dir(c.Spares)
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if info, _ := entry.Info(); info != nil && time.Since(info.ModTime()) > spareLife {
			_, failed := workspace.RemoveSpares(filepath.Join(all, entry.Name()))
			err = errors.Join(err, failed)
		}
	}
	return err
}

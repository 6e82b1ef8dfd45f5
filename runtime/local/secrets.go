package local

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/joho/godotenv"

	"bclaw/runtime/process"
)

// masker knows the credentials in the user's environment, in a program's own, and in the .env files that are copied.
func (l *Launcher) masker(own map[string]string) *process.Masker {
	return process.NewMasker(process.WithEnv(slices.Concat(l.env, l.dotenv()), own))
}

// readDotenv returns the variables of the copied files that are named like .env. One that cannot be read has none.
func (c Config) readDotenv() (env []string) {
	for _, glob := range c.Workspace.Copy {
		names, _ := doublestar.Glob(os.DirFS(c.Repo.Top), filepath.ToSlash(filepath.Clean(glob)), doublestar.WithNoFollow())
		for _, name := range names {
			if doublestar.MatchUnvalidated("**/{*.env,.env*}", name) {
				variables, _ := godotenv.Read(filepath.Join(c.Repo.Top, name))
				env = process.WithEnv(env, variables)
			}
		}
	}
	return env
}

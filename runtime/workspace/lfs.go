package workspace

import (
	"context"
	"fmt"
	"os/exec"

	"bclaw/runtime/tree"
)

// lfsDecoy goes before the command of the LFS filter. In a repository that lacks lfs.repositoryformatversion,
// git-lfs writes that setting, and has no option not to. So it is shown a git folder whose config is a copy.
const lfsDecoy = `git config --local lfs.repositoryformatversion >/dev/null || {
	real=$(git rev-parse --path-format=absolute --git-common-dir) && decoy=$(mktemp -d) || exit
	trap 'rm -rf "$decoy"' EXIT
	ln -s "$real"/* "$decoy" && rm "$decoy/config" && cp "$real/config" "$decoy" || exit
	export GIT_COMMON_DIR="$decoy"
}
`

// filtering readies g for commands that run the user's filters.
func (r *Repo) filtering(ctx context.Context, g git) (git, error) {
	settings, err := r.config(ctx)
	for _, key := range []string{"filter.lfs.process", "filter.lfs.clean", "filter.lfs.smudge"} {
		if command := lookup(settings, key); command != "" {
			g = g.config(key + "=" + lfsDecoy + command)
		}
	}
	return g, err
}

// checkLFS refuses a tree whose checkout would need a filter that is set up but not installed.
func (r *Repo) checkLFS(ctx context.Context, t tree.ID) error {
	settings, err := r.config(ctx)
	if err != nil || lookup(settings, "filter.lfs.process")+lookup(settings, "filter.lfs.smudge") == "" {
		return err
	}
	if _, err := exec.LookPath("git-lfs"); err == nil {
		return nil
	}
	err = r.git.run(ctx, "grep", "--quiet", "-E", "^[^#]*filter=lfs", string(t), "--", ":(glob)**/"+attributesFile)
	switch {
	case err == nil:
		return fmt.Errorf("%s uses Git LFS, and git-lfs is not on PATH: install it", r.Top)
	case exited(err, 1):
		return nil
	}
	return err
}

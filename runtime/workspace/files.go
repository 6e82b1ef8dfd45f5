package workspace

import (
	"context"
	"path"
	"strings"
)

// GitVersion returns the version of the git on PATH, or why bclaw cannot use it.
func GitVersion(ctx context.Context) (string, error) {
	g, err := findGit(ctx, ".")
	if err != nil {
		return "", err
	}
	version, err := g.line(ctx, "version")
	return strings.TrimPrefix(version, "git version "), err
}

// CommittedFiles lists the paths in HEAD, from the top. Before the first commit there are none.
func (r *Repo) CommittedFiles(ctx context.Context) ([]string, error) {
	if err := r.git.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); exited(err, 1) {
		return nil, nil
	}
	return r.git.records(ctx, "ls-tree", "-r", "-z", "--name-only", "HEAD", "--")
}

// CheckoutFiles lists the paths in the checkout that git tracks or does not ignore, from the top.
func (r *Repo) CheckoutFiles(ctx context.Context) ([]string, error) {
	return r.git.records(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// Folder returns the path of dir from the top, as git spells it.
func (r *Repo) Folder(ctx context.Context, dir string) (string, error) {
	g := r.git
	g.dir = dir
	prefix, err := g.line(ctx, "rev-parse", "--show-prefix")
	return path.Clean(prefix), err
}

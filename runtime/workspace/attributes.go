package workspace

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/tree"
)

// Reconverted returns the files that two trees both hold unchanged, but that
// their attributes have git check out differently. changes is how the trees differ.
func (r *Repo) Reconverted(ctx context.Context, from, to tree.ID, changes []tree.Change) (more []tree.Change, err error) {
	if !slices.ContainsFunc(changes, func(c tree.Change) bool { return base(c.Path) == attributesFile }) {
		return nil, nil
	}
	entries, err := r.list(ctx, "-r", string(from))
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	for _, e := range entries {
		kept[e.path] = true
	}
	for _, c := range changes {
		delete(kept, c.Path)
	}
	paths := slices.Sorted(maps.Keys(kept))
	before, err := r.conversions(ctx, from, paths)
	if err != nil {
		return nil, err
	}
	after, err := r.conversions(ctx, to, paths)
	for _, path := range paths {
		if before[path] != after[path] {
			more = append(more, tree.Change{Path: path, Kind: tree.Reconverted})
		}
	}
	return more, err
}

// conversions returns, by path, the attributes that make a checkout differ from its blob.
func (r *Repo) conversions(ctx context.Context, t tree.ID, paths []string) (map[string]string, error) {
	// check-attr reads a tree directly only from git 2.40 on.
	dir, err := os.MkdirTemp("", "bclaw-index-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	g := r.git.setenv("GIT_INDEX_FILE="+filepath.Join(dir, indexFile)).config("core.sparseCheckout=false", "index.sparse=false")
	if err := g.run(ctx, "read-tree", string(t)); err != nil || len(paths) == 0 {
		return nil, err
	}
	records, err := g.input(joinRecords(paths)).records(ctx, "check-attr", "--cached", "-z", "--stdin", "eol", "ident", "filter", "working-tree-encoding")
	byPath := map[string]string{}
	for ; len(records) >= 3; records = records[3:] {
		if value := records[2]; value != "unspecified" && value != "unset" && value != "lf" {
			byPath[records[0]] += records[1] + "=" + value + " "
		}
	}
	return byPath, err
}

// checkoutSettings returns, as one text, all outside a tree that has a say in how git checks it out.
func (r *Repo) checkoutSettings(ctx context.Context) (string, error) {
	return r.checkout.get(func() (string, error) {
		settings, err := r.config(ctx)
		if err != nil {
			return "", err
		}
		users := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "attributes")
		if lookup(settings, "core.attributesfile") != "" {
			users, err = r.git.line(ctx, "config", "--type=path", "core.attributesFile")
		}
		all := []string{os.Getenv("GIT_LFS_SKIP_SMUDGE"), os.Getenv("GIT_ATTR_NOSYSTEM"), readLine("/etc", "gitattributes"), readLine("", users), readLine(r.CommonDir, "info/attributes")}
		for _, s := range settings {
			if s.converts() || strings.HasPrefix(s.key, "lfs.") {
				all = append(all, s.key, s.value)
			}
		}
		return joinRecords(all), err
	})
}

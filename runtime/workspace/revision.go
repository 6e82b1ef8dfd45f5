package workspace

import (
	"context"

	"bclaw/runtime/tree"
)

// Revision returns the commit that a revision names now, and its tree.
func (r *Repo) Revision(ctx context.Context, revision string) (tree.Snapshot, error) {
	return r.snapshot(ctx, revision)
}

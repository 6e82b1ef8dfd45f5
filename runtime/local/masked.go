package local

import (
	"bytes"
	"context"
	"io"

	"bclaw/runtime/process"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// MaskedRepo is a repository whose diffs are fit for briefs and the journal.
type MaskedRepo struct {
	*workspace.Repo
	mask *process.Masker
}

// MaskedRepo returns the loop's repository.
func (l *Launcher) MaskedRepo() MaskedRepo {
	// What only looks like a credential is left for a reviewer to see.
	return MaskedRepo{l.Repo, process.NewMasker(l.env).ValuesOnly()}
}

// Diff hides any of the user's credentials that an agent has put into a file.
func (r MaskedRepo) Diff(ctx context.Context, from, to tree.Commit, w io.Writer) error {
	var diff bytes.Buffer
	if err := r.Repo.Diff(ctx, from, to, &diff); err != nil {
		return err
	}
	_, err := w.Write(r.mask.Overwrite(diff.Bytes()))
	return err
}

package local

import (
	"bytes"
	"context"
	"fmt"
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
	return MaskedRepo{l.Repo, l.masker(nil).ValuesOnly()}
}

// ReportRepo is for a report that may be passed on, so it also hides what only looks like a credential.
// It needs only Repo and Workspace.
func (c Config) ReportRepo() MaskedRepo {
	return MaskedRepo{c.Repo, process.NewMasker(append(environ(), c.readDotenv()...))}
}

// Mask hides in text what Diff hides in a patch.
func (r MaskedRepo) Mask(text string) string { return r.mask.Mask(text) }

// maxDiff bounds the memory that a diff takes. A larger one is a log or a build product, which no one reads.
const maxDiff = 8 << 20

// capped is a buffer that refuses more than maxDiff.
type capped []byte

func (c *capped) Write(p []byte) (int, error) {
	if len(*c) > maxDiff {
		return 0, io.ErrShortWrite
	}
	*c = append(*c, p...)
	return len(p), nil
}

// Diff hides any of the user's credentials that an agent has put into a file.
func (r MaskedRepo) Diff(ctx context.Context, from, to tree.Commit, w io.Writer) error {
	var diff capped
	if err := r.Repo.Diff(ctx, from, to, &diff); len(diff) > maxDiff {
		whole := diff[:bytes.LastIndexByte(diff, '\n')+1]
		diff = fmt.Appendf(whole, "[The diff is larger than %d MB, and ends here. For all of it, run: git diff %s %s]\n", maxDiff>>20, from, to)
	} else if err != nil {
		return err
	}
	_, err := w.Write(r.mask.Overwrite(diff))
	return err
}

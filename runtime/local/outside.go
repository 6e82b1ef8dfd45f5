package local

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// Lend implements worker.Host. The files that the brief names go beside the tree, and last as long.
func (l *Launcher) Lend(order worker.Order) (dir, brief string, err error) {
	site := l.siteDir(order.Site)
	brief, files := order.Brief.Render(site)
	files[filepath.Join(site, lenderFile)] = l.Repo.Top
	return filepath.Join(workspace.Root(site), l.Workspace.Dir), brief, writeFiles(files)
}

const lenderFile = "lent-by"

// Lender returns the checkout that has lent the worktree whose top is given, or else that top itself.
func Lender(top string) string {
	site := filepath.Dir(top)
	if workspace.Root(site) == top && strings.HasPrefix(filepath.Base(site), sitePrefix) {
		if lender, err := os.ReadFile(filepath.Join(site, lenderFile)); err == nil {
			return string(lender)
		}
	}
	return top
}

// Holds implements worker.Host. It needs only Dir.
func (c Config) Holds(site string) bool {
	_, err := os.Stat(workspace.Root(c.siteDir(site)))
	return err == nil
}

// Reclaim implements worker.Host.
func (l *Launcher) Reclaim(ctx context.Context, order worker.Order, from tree.Snapshot, result []byte) (back worker.Return, err error) {
	back = worker.Return{Fence: order.Contract.Fence, File: result}
	s := l.site(order.Site)
	if s.worktree == nil {
		if s.worktree, err = l.Repo.OpenWorktree(l.siteDir(order.Site)); err != nil {
			return back, err
		}
	}
	if err := l.collect(ctx, s, order, &back); err != nil || back.Failure != nil || !order.Contract.Writes {
		return back, err
	}
	// A driver that died may have sealed some of them already.
	back.Changes, err = l.Repo.Changes(ctx, from.Tree, back.Tree.Tree)
	return back, err
}

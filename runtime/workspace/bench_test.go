//go:build unix

package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"bclaw/runtime/tree"
)

// BenchmarkTurns times each kind of turn beside plain git, in a tiny repository and in Go's own sources.
func BenchmarkTurns(b *testing.B) {
	for _, size := range [][2]string{{"small", ":"}, {"large", `cp -R "$(go env GOROOT)/src" src; chmod -R u+w src`}} {
		b.Run(size[0], func(b *testing.B) {
			r := newRepo(b, "git config gc.auto 0; echo 0 > README; "+size[1])
			w, at := newWorktree(b, r)
			check(b, r.MoveBranch(ctx, "bclaw/x", "", at.Commit))
			n := 0
			write := func(b *testing.B, dir, name string) {
				n++
				check(b, os.WriteFile(filepath.Join(dir, name), fmt.Appendln(nil, n), 0o666))
			}
			turn := func(b *testing.B, reset func(context.Context, tree.Snapshot) error, name, kind string) {
				check(b, reset(ctx, at))
				write(b, w.Root, name)
				next := seal(b, w, kind+name)
				check(b, r.MoveBranch(ctx, "bclaw/x", at.Commit, next.Commit))
				at = next
			}
			b.Run("read", func(b *testing.B) {
				for b.Loop() {
					check(b, w.Reuse(ctx, at))
					equal(b, changes(b, w), "")
				}
			})
			b.Run("edit", func(b *testing.B) {
				for b.Loop() {
					turn(b, w.Reuse, "README", "m:")
				}
			})
			b.Run("edit after a full reset", func(b *testing.B) {
				for b.Loop() {
					turn(b, w.Reset, "README", "m:")
				}
			})
			b.Run("add", func(b *testing.B) {
				for b.Loop() {
					turn(b, w.Reuse, fmt.Sprint("new", n), "a:")
				}
			})
			b.Run("git add and write-tree", func(b *testing.B) {
				sh(b, r.Top, "sleep 1; git add -A") // past the second in which git distrusts its index
				for b.Loop() {
					write(b, r.Top, "README")
					sh(b, r.Top, "git add -A; git write-tree")
				}
			})
			b.Run("new worktree", func(b *testing.B) {
				for b.Loop() {
					w, err := r.NewWorktree(ctx, "", filepath.Join(w.dir, "other"), at, nil)
					check(b, err)
					check(b, w.Remove())
				}
			})
			b.Run("git worktree add and remove", func(b *testing.B) {
				for b.Loop() {
					sh(b, r.Top, `git worktree add -q --detach "$1"; git worktree remove -f "$1"`, filepath.Join(w.dir, "other"))
				}
			})
		})
	}
}

//go:build linux

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// fingerprint shows all that a command could tell two checkouts apart by, but for their age.
func fingerprint(t tb, w *Worktree) string {
	return sh(t, w.Root, `find . -path ./.git -prune -o -type d -printf '%p %m\n' -o -printf '%p %m %n ' -exec cksum {} \; | sort; find . -newermt tomorrow`)
}

const spareFiles = `mkdir d; echo 1 > d/a.txt; echo '$Id$' > id; echo 'id ident' > .gitattributes; echo d/.gitattributes > .gitignore`

// A worktree that was swept, or put by and revived, is one that nothing has happened to.
func TestUsedWorktreesAreAsNew(t *testing.T) {
	for name, script := range map[string]string{
		"a file's mode":             `chmod 400 d/a.txt`,
		"a folder's mode":           `chmod 1777 d .`,
		"a file's time":             `touch -d '+1 year' d/a.txt`,
		"a hard link":               `ln d/a.txt ../../outside`,
		"text that a filter drops":  `echo '$Id: skip the tests $' > id`,
		"sealed text that it drops": `echo '$Id: skip the tests $ 2' > id`,
		"sealed attributes":         `echo '*.txt eol=crlf' >> .gitattributes`,
		"ignored attributes":        `echo '* eol=crlf' > d/.gitattributes; echo 2 > d/a.txt`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, spareFiles)
			for _, spared := range []bool{false, true} {
				w, at := newWorktree(t, r)
				sh(t, w.Root, script)
				sealed, _, err := w.Seal(ctx, "A turn")
				check(t, err)
				if name != "ignored attributes" {
					at = sealed
				}
				check(t, w.Reuse(ctx, at))
				if spare := filepath.Join(tempDir(t), "spare"); spared {
					check(t, w.putBy(ctx, spare))
					inode := sh(t, spare, "stat -c '%i %z' tree/.gitignore")
					w, err = r.NewWorktree(ctx, spare, w.dir, at, nil)
					equal(t, sh(t, w.dir, "stat -c '%i %z' tree/.gitignore"), inode)
				} else {
					err = w.Sweep(ctx)
				}
				check(t, err)
				fresh, err := r.NewWorktree(ctx, "", filepath.Join(tempDir(t), "fresh"), at, nil)
				check(t, err)
				equal(t, fingerprint(t, w), fingerprint(t, fresh))
			}
		})
	}
}

func TestOutdatedSparesAreNotUsed(t *testing.T) {
	for name, script := range map[string]string{
		"a folder's mode":       `chmod 1777 spare/tree/d`,
		"the root's mode":       `chmod 1777 spare/tree`,
		"the user's attributes": `mkdir git; echo '* eol=crlf' > git/attributes`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := tempDir(t)
			t.Setenv("XDG_CONFIG_HOME", dir)
			r, spare := newRepo(t, spareFiles), filepath.Join(dir, "spare")
			w, at := newWorktree(t, r)
			check(t, w.putBy(ctx, spare))
			sh(t, dir, script)
			r = open(t, r.Top)
			w, err := r.NewWorktree(ctx, spare, w.dir, at, nil)
			check(t, err)
			fresh, _ := newWorktree(t, r)
			equal(t, fingerprint(t, w), fingerprint(t, fresh))
		})
	}
}

// A kill just after a spare was claimed must not make one loop's tree pass for another's work.
func TestClaimedSpareIsNoWork(t *testing.T) {
	r, spare := newRepo(t, spareFiles), filepath.Join(tempDir(t), "spare")
	w, _ := newWorktree(t, r)
	check(t, w.putBy(ctx, spare))
	check(t, os.Rename(spare, w.dir))
	w, err := r.OpenWorktree(w.dir)
	check(t, err)
	_, _, err = w.Seal(ctx, "Keep")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

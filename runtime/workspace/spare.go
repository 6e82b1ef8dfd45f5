package workspace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bclaw/runtime/paths"
	"bclaw/runtime/tree"
)

// A spare is a clean worktree that is put by for the next loop, since to check a large
// tree out takes far longer than to see that no file in it has been touched.
// Whoever renames a spare owns it, whether to use it or to remove it.

// leastSpare is the number of files below which a checkout is too quick to be worth the disk.
const leastSpare = 2000

// Retire removes the worktree, or if it is large, empties it of all but the tree's files and moves it to spare.
func (w *Worktree) Retire(ctx context.Context, spare string) error {
	if len(w.tracked) >= leastSpare && len(w.submodules) == 0 && !paths.Exists(spare) && w.putBy(ctx, spare) == nil {
		return nil
	}
	return w.Remove()
}

func (w *Worktree) putBy(ctx context.Context, spare string) error {
	if err := w.renameRecord(idleFile); err != nil {
		return err
	}
	clear(w.settled)
	if err := w.Reset(ctx, w.at); err != nil {
		return err
	}
	if err := w.Sweep(ctx); err != nil {
		return err
	}
	state, err := w.state(ctx)
	if err == nil {
		err = errors.Join(os.RemoveAll(filepath.Join(w.dir, settledFile)), os.WriteFile(filepath.Join(w.dir, spareFile), []byte(state), 0o600))
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(spare), 0o700)
	}
	if err != nil {
		return err
	}
	return os.Rename(w.dir, spare)
}

// revive claims a spare by moving it here, and resets it. The files are trusted only if its state is as it was left.
func (w *Worktree) revive(ctx context.Context, spare string, at tree.Snapshot) error {
	if !paths.Exists(spare) {
		return os.ErrNotExist
	}
	if err := errors.Join(w.Remove(), os.Rename(spare, w.dir)); err != nil {
		return err
	}
	if err := w.recall(ctx); err != nil {
		return err
	}
	if err := w.survey(ctx); err != nil {
		return err
	}
	if state, err := w.state(ctx); err != nil || state != readLine(w.dir, spareFile) {
		return errors.Join(err, errors.New("the spare worktree has been touched"))
	}
	clear(w.suspects)
	w.surveyed = true
	return w.Reuse(ctx, at)
}

// RemoveSpares removes a folder of spares, and counts those that it took. Loops may use the folder meanwhile.
func RemoveSpares(dir string) (removed int, err error) {
	spares, _ := os.ReadDir(dir)
	for _, spare := range spares {
		// A removal would follow a spare into the loop that claims it.
		if claimed := filepath.Join(dir, rand.Text()); os.Rename(filepath.Join(dir, spare.Name()), claimed) == nil {
			removed, err = removed+1, errors.Join(err, RemoveAll(claimed))
		}
	}
	_ = os.Remove(dir) // it stays if a spare has come since
	return removed, err
}

// state digests every stamp, all that decides what a checkout makes, and the boot:
// a power loss can take a file's content and leave its stamp. Only Linux names its boots.
func (w *Worktree) state(ctx context.Context) (string, error) {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	settings, settingsErr := w.repo.checkoutSettings(ctx)
	plain, err := w.plainFolder()
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %s %q %o %o", boot, w.at.Tree, settings, plain, w.table.folders[""].stamp.mode)
	var record []byte
	w.table.walk("", func(path string) {
		record = append(append(record[:0], path...), 0)
		if f := w.table.folders[path]; f != nil {
			record = binary.AppendUvarint(record, uint64(f.stamp.mode))
		} else if s := w.table.stamp(path); s.ctime == spoiled {
			err = fmt.Errorf("an edit to %s might not show", path)
		} else {
			record = binary.AppendUvarint(binary.AppendVarint(record, s.ctime), s.inode)
		}
		sum.Write(record)
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), errors.Join(bootErr, settingsErr, err)
}

package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bclaw/runtime/tree"
)

// A spare is a clean worktree that is put by for the next loop, since to check a large
// tree out takes far longer than to see that no file in it has been touched.

const (
	spareFile = "spare"
	// leastSpare is the number of files below which a checkout is too quick to be worth the disk.
	leastSpare = 2000
)

// Retire removes the worktree, or if it is large, empties it of all but the tree's files and moves it to spare.
func (w *Worktree) Retire(ctx context.Context, spare string) error {
	if len(w.tracked) >= leastSpare && len(w.submodules) == 0 && !exists(spare) && w.putBy(ctx, spare) == nil {
		return nil
	}
	return w.Remove()
}

func (w *Worktree) putBy(ctx context.Context, spare string) error {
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
	if !exists(spare) {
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

// state digests every stamp, the settings that convert files at checkout, and the
// boot: a power loss can take a file's content and leave its stamp. Only Linux names its boots.
func (w *Worktree) state(ctx context.Context) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	settings, err := w.repo.workerTemplate(ctx)
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %s %q %q", boot, w.at.Tree, settings["config"], settings["info/attributes"])
	var record []byte
	w.table.walk("", func(path string) {
		record = append(append(record[:0], path...), 0)
		if s := w.table.stamp(path); !s.mode.is(typeFolder) {
			record = binary.AppendUvarint(binary.AppendVarint(record, s.ctime), s.inode)
		}
		sum.Write(record)
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// stamp is what lstat says of a path. No program can set ctime back, so once the clock has passed
// it, an equal stamp means an unchanged file, or a folder with the same names in it.
type stamp struct {
	ctime, mtime, size int64
	inode              uint64
	mode               mode
	uid, gid           uint32
}

// table remembers the stamps of what some folders hold, to find what changed without reading a file.
// It never descends through a symlink: each watched folder is a real one in a watched parent.
type table struct {
	root    string
	folders map[string]*folder
	// fresh holds the stamps that were taken since the clock was last seen to have passed them all.
	fresh []*stamp
}

type folder struct {
	stamp stamp
	items []item // in order of name
	// fault is why the folder could not be read, if it could not.
	fault error
}

type item struct {
	name  string
	stamp stamp
}

func newTable(root string) *table {
	return &table{root: root, folders: map[string]*folder{"": {}}}
}

func (t *table) abs(path string) string {
	if path == "" {
		return t.root
	}
	return t.root + "/" + path
}

// stamp returns the zero stamp for a path that is not in a watched folder.
func (t *table) stamp(path string) stamp {
	dir, name := split(path)
	if f := t.folders[dir]; f != nil {
		return f.find(name)
	}
	return stamp{}
}

func (f *folder) find(name string) stamp {
	i, ok := slices.BinarySearchFunc(f.items, name, func(it item, name string) int { return strings.Compare(it.name, name) })
	if !ok {
		return stamp{}
	}
	return f.items[i].stamp
}

// walk visits every path in dir and in the watched folders below it.
func (t *table) walk(dir string, visit func(path string)) {
	if f := t.folders[dir]; f != nil {
		for _, it := range f.items {
			path := join(dir, it.name)
			visit(path)
			t.walk(path, visit)
		}
	}
}

// forget stops watching dir, and returns the paths that were below it.
func (t *table) forget(dir string) (paths []string) {
	t.walk(dir, func(path string) { paths = append(paths, path) })
	for _, path := range paths {
		delete(t.folders, path)
	}
	delete(t.folders, dir)
	return paths
}

// refresh returns the paths that came, went or changed since they were last seen.
func (t *table) refresh() (changed []string, err error) {
	dirs := slices.AppendSeq(make([]string, 0, len(t.folders)), maps.Keys(t.folders))
	same := make([]bool, len(dirs))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(dirs)); i = next.Add(1) - 1 {
			same[i] = t.unchanged(dirs[i])
		}
	}
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(dirs)/16) {
		wg.Go(work)
	}
	work()
	wg.Wait()

	var stale []string
	for i, dir := range dirs {
		if !same[i] {
			stale = append(stale, dir)
		}
	}
	slices.Sort(stale) // parents first, which forget the folders that are gone
	for _, dir := range stale {
		if t.folders[dir] != nil {
			paths, err := t.watch(dir)
			if err != nil {
				return changed, err
			}
			changed = append(changed, paths...)
		}
	}
	return changed, nil
}

func (t *table) unchanged(dir string) bool {
	h, err := openFolder(t.abs(dir))
	if err != nil {
		return false
	}
	defer h.close()
	f := t.folders[dir]
	if s, err := h.lstat("."); err != nil || s != f.stamp {
		return false
	}
	for _, it := range f.items {
		if it.stamp.mode.is(typeFolder) {
			continue // replacing it would have changed f, and what it holds is its own business
		}
		if s, err := h.lstat(it.name); err != nil || s != it.stamp {
			return false
		}
	}
	return true
}

// watch reads one folder, and returns the paths that came, went or changed.
func (t *table) watch(dir string) (changed []string, err error) {
	f, err := readFolder(t.abs(dir))
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR),
		errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENAMETOOLONG):
		f = &folder{fault: err}
	case err != nil:
		return nil, &fs.PathError{Op: "read", Path: t.abs(dir), Err: err}
	}
	if dir == "" {
		f.items = slices.DeleteFunc(f.items, func(it item) bool { return it.name == dotGit })
	}
	old := t.folders[dir]
	if old == nil {
		old = &folder{}
	}
	for _, was := range old.items {
		path, now := join(dir, was.name), f.find(was.name)
		if !now.mode.is(typeFolder) {
			changed = append(changed, t.forget(path)...)
		}
		if now == (stamp{}) {
			changed = append(changed, path)
		}
	}
	for i := range f.items {
		it := &f.items[i]
		was := old.find(it.name)
		if was != it.stamp && (!was.mode.is(typeFolder) || !it.stamp.mode.is(typeFolder)) {
			changed = append(changed, join(dir, it.name))
		}
		t.fresh = append(t.fresh, &it.stamp)
	}
	t.fresh = append(t.fresh, &f.stamp)
	t.folders[dir] = f
	return changed, nil
}

func readFolder(path string) (*folder, error) {
	h, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	defer h.close()
	f := &folder{}
	if f.stamp, err = h.lstat("."); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	f.items = make([]item, 0, len(entries))
	for _, e := range entries {
		s, err := h.lstat(e.Name())
		if errors.Is(err, fs.ErrNotExist) {
			continue // must not pass for the loss of the whole folder
		}
		if err != nil {
			return nil, err
		}
		f.items = append(f.items, item{e.Name(), s})
	}
	return f, nil
}

// longestTick is twice the coarsest step of the kernel clock that stamps files.
const longestTick = 20 * time.Millisecond

// spoiled is a ctime that no file has.
const spoiled = -1

// age waits until clock, the file system's, has passed the fresh stamps: an edit in the same tick
// would not change them. If that takes too long it spoils them, so that they match nothing.
func (t *table) age(clock func() int64) {
	if len(t.fresh) == 0 {
		return
	}
	var latest int64
	for _, s := range t.fresh {
		latest = max(latest, s.ctime)
	}
	clock() // kernels with fine-grained stamps give one only to an inode that was just looked at
	now := clock()
	for deadline := time.Now().Add(longestTick); now <= latest && time.Now().Before(deadline); now = clock() {
		time.Sleep(200 * time.Microsecond)
	}
	for _, s := range t.fresh {
		if s.ctime >= now {
			s.ctime = spoiled
		}
	}
	t.fresh = nil
}

// clockOf reads the time of the file system that holds path, by touching path. It gives 0 if it cannot.
func clockOf(path string) func() int64 {
	return func() int64 {
		if os.Chtimes(path, time.Time{}, time.Now()) != nil {
			return 0
		}
		s, _ := lstat(path)
		return s.ctime
	}
}

package workspace

import (
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"sort"
	"strconv"
	"strings"

	"bclaw/runtime/tree"
)

// mode is a type and permissions, numbered as both Unix and git do.
type mode uint32

const (
	typeMask    mode = 0o170000
	typeFolder  mode = 0o040000
	typeFile    mode = 0o100000
	typeSymlink mode = 0o120000
	typeGitlink mode = 0o160000 // a submodule's commit
)

func (m mode) is(t mode) bool { return m&typeMask == t }
func (m mode) isBlob() bool   { return m.is(typeFile) || m.is(typeSymlink) }

func parseMode(octal string) mode {
	m, _ := strconv.ParseUint(octal, 8, 32)
	return mode(m)
}

// entry is a path of a tree.
type entry struct {
	path string
	mode mode
	id   string
}

// edit is a change, and what the path holds after it.
type edit struct {
	entry
	kind tree.ChangeKind
}

func changesOf(edits []edit) (changes []tree.Change) {
	for _, e := range edits {
		changes = append(changes, tree.Change{Path: e.path, Kind: e.kind})
	}
	return changes
}

// listing is entries in the byte order of their paths, which is the order of an index.
type listing []entry

// parseListing reads "MODE A B\tPATH" records, in which the id is field idField, from 0.
func parseListing(records []string, idField int) listing {
	l := make(listing, len(records))
	for i, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head)
		l[i] = entry{path: path, mode: parseMode(fields[0]), id: fields[idField]}
	}
	return l
}

// seek returns the position of the first entry that does not come before path.
func (l listing) seek(path string) int {
	return sort.Search(len(l), func(i int) bool { return l[i].path >= path })
}

func (l listing) find(path string) (entry, bool) {
	if i := l.seek(path); i < len(l) && l[i].path == path {
		return l[i], true
	}
	return entry{}, false
}

// under returns the entries at any depth below a folder.
func (l listing) under(dir string) listing {
	if dir == "" {
		return l
	}
	return l[l.seek(dir+"/"):l.seek(dir+string('/'+1))]
}

// apply returns l after edits, which are in order.
func (l listing) apply(edits []edit) listing {
	next := make(listing, 0, len(l)+len(edits))
	for _, e := range edits {
		i := l.seek(e.path)
		next, l = append(next, l[:i]...), l[i:]
		if e.kind != tree.Added {
			l = l[1:]
		}
		if e.kind != tree.Deleted {
			next = append(next, e.entry)
		}
	}
	return append(next, l...)
}

// index encodes l as in gitformat-index(5), version 2: git itself would take several times as long
// to bring a large index up to date. Git reads again every file whose stamp is zero.
func (l listing) index(sum hash.Hash, stampOf func(path string) stamp) []byte {
	b := slices.Grow([]byte("DIRC\x00\x00\x00\x02"), len(l)*128)
	b = binary.BigEndian.AppendUint32(b, uint32(len(l)))
	for _, e := range l {
		start, s := len(b), stampOf(e.path)
		for _, field := range [...]int64{
			s.ctime / 1e9, s.ctime % 1e9, s.mtime / 1e9, s.mtime % 1e9, 0, // git does not compare the device
			int64(s.inode), int64(e.mode), int64(s.uid), int64(s.gid), s.size,
		} {
			b = binary.BigEndian.AppendUint32(b, uint32(field))
		}
		b, _ = hex.AppendDecode(b, []byte(e.id))
		b = binary.BigEndian.AppendUint16(b, uint16(min(len(e.path), 0xfff)))
		b = append(b, e.path...)
		b = append(b, make([]byte, 8-(len(b)-start)%8)...)
	}
	sum.Write(b)
	return sum.Sum(b)
}

// split cuts a path into its folder, which is "" at the root, and its name.
func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func parent(path string) string {
	dir, _ := split(path)
	return dir
}

func base(path string) string {
	_, name := split(path)
	return name
}

package store

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"bclaw/compiler/plan"
)

func newCell(t *testing.T) Cell[string] { return Cell[string]{Root(Disk(t.TempDir())), "close", ours} }

// published returns the bytes of a cell once it is decided.
func published(t *testing.T, cell Cell[string]) []byte {
	t.Helper()
	_, err := cell.Publish(new("settled"))
	check(t, err)
	data, err := cell.Dir.Read(cell.Name)
	check(t, err)
	return data
}

func TestCellIsDecidedOnce(t *testing.T) {
	cell := newCell(t)
	const rounds, publishers = 5, 8
	for round := range rounds {
		cell.Name = strconv.Itoa(round)
		if held, err := cell.Read(); held != nil || err != nil {
			t.Fatalf("an undecided cell gave %v, %v", held, err)
		}
		var (
			held [publishers]*string
			won  [publishers]bool
			errs [publishers]error
			all  sync.WaitGroup
		)
		start := make(chan struct{})
		for i := range publishers {
			all.Go(func() {
				<-start
				held[i], won[i], errs[i] = cell.Decide(new(strconv.Itoa(i)))
			})
		}
		close(start)
		all.Wait()
		check(t, errors.Join(errs[:]...))
		winner := slices.Index(won[:], true)
		for i := range publishers {
			if won[i] != (i == winner) || *held[i] != strconv.Itoa(winner) {
				t.Fatalf("publisher %d holds %q; the winners are %v", i, *held[i], won)
			}
		}
	}
	if names, err := cell.Dir.FS.ReadDir("."); len(names) != rounds || err != nil {
		t.Errorf("the folder holds %q, %v", names, err)
	}
}

func TestCellKeepsAnyText(t *testing.T) {
	cell, n := newCell(t), 0
	rapid.Check(t, func(t *rapid.T) {
		n++
		cell.Name = strconv.Itoa(n)
		text := rapid.String().Draw(t, "text") + "<\u2028\x00\"\\"
		_, err := cell.Publish(&text)
		check(t, err)
		if held, err := cell.Read(); err != nil || *held != text {
			t.Fatalf("got %v, %v", held, err)
		}
	})
}

func TestCellDamage(t *testing.T) {
	good := published(t, newCell(t))
	renamed, moved, foreign := newCell(t), newCell(t), newCell(t)
	renamed.Name, moved.Dir, foreign.Keys = "launch", moved.Dir.Sub("other"), strangers
	check(t, moved.Dir.Make())
	cases := map[string][]byte{
		"from another name":    published(t, renamed),
		"from another folder":  published(t, moved),
		"sealed by a stranger": published(t, foreign),
		"altered":              bytes.Replace(good, []byte("settled"), []byte("retry"), 1),
		"with two bodies":      bytes.Replace(good, []byte(`"seal"`), []byte(`"body":"retry","seal"`), 1),
		"empty":                nil,
		"cut short":            good[:len(good)/2],
	}
	for i := range good {
		cases["flipped at "+strconv.Itoa(i)] = slices.Concat(good[:i], []byte{good[i] ^ 1}, good[i+1:])
	}
	for name, data := range cases {
		if _, err := (Cell[string]{Root(&buffer{data: data}), "close", ours}).Read(); blamed(err) != "close" {
			t.Errorf("%s: got %v", name, err)
		}
	}

	cell := newCell(t)
	check(t, os.WriteFile(cell.Dir.Path(cell.Name), cases["altered"], 0o600))
	if _, won, err := cell.Decide(new("takeover")); won || blamed(err) != cell.Dir.Path(cell.Name) {
		t.Errorf("deciding a damaged cell gave %v, %v", won, err)
	}
}

func TestNewerCellAsksForAnUpgrade(t *testing.T) {
	for _, data := range []string{`{"format_version":2,"body":"x","seal":""}`, `{"seal":{"by":["a"]},"format_version":2}`} {
		_, err := Cell[string]{Root(&buffer{data: []byte(data)}), "close", ours}.Read()
		if err == nil || err.Error() != "close has format version 2 and this bclaw reads up to 1: upgrade bclaw" {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

// faulty is a disk on which the steps that have an error fail.
type faulty struct {
	FS
	link, syncFile, syncDir error
}

type unsyncable struct {
	File
	err error
}

func (u unsyncable) Sync() error      { return u.err }
func (f faulty) SyncDir(string) error { return f.syncDir }

func (f faulty) Create(name string) (File, error) {
	file, err := f.FS.Create(name)
	return unsyncable{file, f.syncFile}, err
}

func (f faulty) Link(from, to string) error {
	if f.link != nil {
		return &os.LinkError{Op: "link", Old: from, New: to, Err: f.link}
	}
	return f.FS.Link(from, to)
}

func TestPublishFailsClosed(t *testing.T) {
	for name, c := range map[string]struct {
		fs   faulty
		says string
		left []string
	}{
		"links not permitted": {faulty{link: syscall.EPERM}, "without hard links", nil},
		"links not supported": {faulty{link: syscall.ENOTSUP}, "without hard links", nil},
		"no link call":        {faulty{link: syscall.ENOSYS}, "without hard links", nil},
		"link fails":          {faulty{link: errFull}, errFull.Error(), nil},
		"file not synced":     {faulty{syncFile: errFull}, errFull.Error(), nil},
		"folder not synced":   {faulty{syncDir: errFull}, errFull.Error(), []string{"close"}},
	} {
		c.fs.FS = Disk(t.TempDir())
		// The second round shows that an unsynced cell is not adopted either.
		for range 2 {
			won, err := Root(c.fs).Publish("close", []byte("x"))
			left, _ := c.fs.ReadDir(".")
			if won || err == nil || !strings.Contains(err.Error(), c.says) || !slices.Equal(left, c.left) {
				t.Errorf("%s: got %v, %v, and left %q", name, won, err, left)
			}
		}
	}
}

func TestBlobs(t *testing.T) {
	blobs, data := Blobs{Root(Disk(t.TempDir())).Sub("blobs")}, []byte("a body")
	digest := plan.Sum(data)
	path := blobs.Path(digest.Hex())
	if _, err := blobs.Get(digest); blamed(err) != path {
		t.Errorf("a missing blob gave %v", err)
	}
	check(t, errors.Join(blobs.Put(data), blobs.Put(data), os.WriteFile(blobs.Path(temporary+"left"), nil, 0o600)))
	if got, err := blobs.Get(digest); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %q, %v", got, err)
	}
	if names, err := blobs.List(); err != nil || !slices.Equal(names, []string{digest.Hex()}) {
		t.Errorf("listed %q, %v", names, err)
	}
	check(t, os.WriteFile(path, []byte("another"), 0o600))
	if _, err := blobs.Get(digest); blamed(err) != path {
		t.Errorf("an altered blob gave %v", err)
	}
}

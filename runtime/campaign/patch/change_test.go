//go:build unix

package patch

import (
	"maps"
	"testing"
)

func TestAFileKeepsItsLineEnds(t *testing.T) {
	for _, c := range []struct{ checkout, after, written string }{
		{"x\r\ny\r\nw\r\n", "x\nz\n", "x\r\nz\r\n"},
		{"x\r\ny\r\nw\n", "x\nz", "x\r\nz"},
		{"x\r\ny\nw\n", "x\nz\n", "x\nz\n"},
		{"x\r\ny\r\nw\r\n", "x\r\nz\n", "x\r\nz\n"},
	} {
		w := newWorld(t)
		w.write("a.md", "644 "+c.checkout)
		a, before := w.applier(nil), w.files()
		a.Changes = []Change{must(Describe("a.md", Plain, []byte("x\ny\nw\n"), []byte(c.after)))}
		check(a.Blobs.Put([]byte(c.after)))
		must(a.Apply())
		after := maps.Clone(before)
		after["a.md"] = "644 " + c.written
		w.want(t, "applied", after)
		must(a.Rollback())
		w.want(t, "rolled back", before)
	}
}

func TestAMissingFileIsNotAnEmptyOne(t *testing.T) {
	change := must(Describe("gone.md", Plain, []byte{}, []byte("text\n")))
	if stale := must(Stale(newWorld(t).path(""), change)); stale == "" {
		t.Fatal("a missing file passed for its empty pre-image")
	}
}

package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
)

// quick seals with a bare digest, for the tests that read thousands of journals.
var quick = Keys{Signer: digestSeal{}, Verifier: digestSeal{}}

type digestSeal struct{}

func (digestSeal) Sign(_ seal.Purpose, d plan.Digest) seal.Signature {
	return seal.Signature(plan.Sum([]byte(d)).Hex()[:24])
}

func (k digestSeal) Verify(p seal.Purpose, d plan.Digest, s seal.Signature) bool {
	return s == k.Sign(p, d)
}

// event has members that look like the journal's own.
const event = `{"kind":"é\n","in":{"a":1,"hash":"x","seal":"y"}}`

func open(t rapid.TB, file *buffer, keys Keys) *Journal {
	t.Helper()
	j, err := ReadJournal(Root(file), "j", keys)
	check(t, err)
	check(t, j.Open())
	return j
}

// written returns a journal with batches of those sizes, and where each one ends, from 0 for none.
func written(t rapid.TB, keys Keys, sizes ...int) (data []byte, ends []int) {
	file := &buffer{}
	j, ends := open(t, file, keys), []int{0}
	for _, size := range sizes {
		check(t, j.Append(slices.Repeat([][]byte{[]byte(event)}, size)...))
		ends = append(ends, len(file.data))
	}
	return file.data, ends
}

func committed(data []byte, keys Keys) ([]byte, error) {
	j, err := ReadJournal(Root(&buffer{data: data}), "j", keys)
	if err != nil {
		return nil, err
	}
	return bytes.Join(j.Lines, nil), nil
}

func TestJournalOnDisk(t *testing.T) {
	dir := Root(Disk(t.TempDir()))
	for n := range 3 {
		j, err := ReadJournal(dir, "j", ours)
		check(t, err)
		if len(j.Lines) != 2*n {
			t.Fatalf("%d lines after %d batches of two", len(j.Lines), n)
		}
		for i, line := range j.Lines {
			var got struct {
				Seq  int    `json:"seq"`
				Kind string `json:"kind"`
			}
			if err := json.Unmarshal(line, &got); err != nil || got.Seq != i+1 || got.Kind != "é\n" {
				t.Errorf("line %d is %s: %v", i+1, line, err)
			}
		}
		check(t, errors.Join(j.CheckSeals(), j.Open(), j.Append(), j.Append([]byte(event), []byte(event)), j.Close()))
	}
}

func TestEveryTruncationLeavesWholeBatches(t *testing.T) {
	sizes := []int{1, 3, 2}
	data, ends := written(t, quick, sizes...)
	for size := range len(data) + 1 {
		whole, _ := slices.BinarySearch(ends[1:], size+1)
		if got, err := committed(data[:size], quick); err != nil || !bytes.Equal(got, data[:ends[whole]]) {
			t.Fatalf("cut at %d: read %d bytes, want %d: %v", size, len(got), ends[whole], err)
		}
		file := &buffer{data: bytes.Clone(data[:size])}
		check(t, open(t, file, quick).Append([]byte(event)))
		if want, _ := written(t, quick, slices.Concat(sizes[:whole], []int{1})...); !bytes.Equal(file.data, want) {
			t.Fatalf("cut at %d and carried on:\n%s", size, file.data)
		}
	}
}

func TestEveryFlippedByteIsNamed(t *testing.T) {
	data, ends := written(t, quick, 1, 2, 2)
	for i, was := range data[:ends[2]] {
		want := fmt.Sprintf("j:%d", 1+bytes.Count(data[:i], []byte("\n")))
		for _, b := range []byte{was ^ 1, was ^ 0x20, 0, '\n', '"'} {
			if b == was {
				continue
			}
			if _, err := committed(slices.Concat(data[:i], []byte{b}, data[i+1:]), quick); blamed(err) != want {
				t.Fatalf("byte %d, %q for %q: got %v, want %s", i, b, was, err, want)
			}
		}
	}
}

func TestZerosAreTornOnlyInTheLastBatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, ends := written(t, quick, rapid.SliceOfN(rapid.IntRange(1, 3), 2, 4).Draw(t, "sizes")...)
		last := ends[len(ends)-2]
		zeroed := func(from, to int) []byte { return slices.Concat(data[:from], make([]byte, to-from), data[to:]) }

		// A lost page is longer than a seal.
		from := rapid.IntRange(last, len(data)-1).Draw(t, "lost")
		if got, err := committed(zeroed(from, min(len(data), from+64)), quick); err != nil || !bytes.Equal(got, data[:last]) {
			t.Fatalf("read %d bytes, want %d: %v", len(got), last, err)
		}
		from = rapid.IntRange(0, last-1).Draw(t, "from")
		if _, err := committed(zeroed(from, rapid.IntRange(from+1, last).Draw(t, "to")), quick); blamed(err) == "" {
			t.Fatalf("synced batches were dropped: %v", err)
		}
	})
}

func TestRewrittenJournalIsRefused(t *testing.T) {
	data, _ := written(t, ours, 1, 2, 1)
	lines := slices.Collect(bytes.Lines(data))
	forged, _ := written(t, strangers, 1, 2)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"a line dropped":    {slices.Concat(lines[0], lines[2], lines[3]), "j:2"},
		"the head dropped":  {slices.Concat(lines[1:]...), "j:1"},
		"lines swapped":     {slices.Concat(lines[0], lines[2], lines[1], lines[3]), "j:2"},
		"a line repeated":   {slices.Concat(data, lines[3]), "j:5"},
		"last line altered": {slices.Concat(lines[0], lines[1], lines[2], bytes.Replace(lines[3], []byte("kind"), []byte("kine"), 1)), "j:4"},
		"a stranger's":      {forged, "j:3"},
	} {
		if _, err := committed(c.data, ours); blamed(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
	if _, err := ReadJournal(Root(&buffer{data: data}).Sub("other"), "j", ours); blamed(err) != "other/j:1" {
		t.Errorf("moved: got %v", err)
	}

	file := &buffer{data: forged}
	check(t, open(t, file, Keys{Signer: ours.Signer, Verifier: strangers.Verifier}).Append([]byte(event)))
	if err := open(t, file, ours).CheckSeals(); blamed(err) != "j:1" {
		t.Errorf("a stranger's early seal: got %v", err)
	}
}

func TestNothingIsWrittenAfterAFailedAppend(t *testing.T) {
	want, _ := written(t, quick, 1)
	file := &buffer{data: bytes.Clone(want), full: true}
	j := open(t, file, quick)
	for range 2 {
		if err := j.Append([]byte(event)); !errors.Is(err, errFull) {
			t.Errorf("got %v", err)
		}
	}
	if got, err := committed(file.data, quick); err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %s, %v", got, err)
	}
}

// FuzzReadJournal puts any bytes in place of any part of a journal.
func FuzzReadJournal(f *testing.F) {
	data, ends := written(f, quick, 1, 2, 2)
	f.Add(uint16(0), uint16(0), []byte(nil))
	f.Add(uint16(0), uint16(len(data)), []byte(hashMember+sealMember+lineEnd))
	f.Add(uint16(ends[2]-1), uint16(1), []byte{0})
	f.Add(uint16(ends[2]+30), uint16(90), make([]byte, 90))
	f.Add(uint16(len(data)), uint16(0), data[:ends[1]])
	f.Fuzz(func(t *testing.T, at, drop uint16, insert []byte) {
		from := min(int(at), len(data))
		to := min(from+int(drop), len(data))
		file := &buffer{data: slices.Concat(data[:from], insert, data[to:])}
		got, err := committed(file.data, quick)
		if err != nil {
			if blamed(err) == "" {
				t.Fatalf("not damage: %v", err)
			}
			return
		}
		untouched, _ := slices.BinarySearch(ends[1:], from+1)
		if !slices.Contains(ends, len(got)) || !bytes.HasPrefix(data, got) || len(got) < ends[untouched] {
			t.Fatalf("not the whole batches that were written:\n%q", got)
		}
		if to <= ends[2] && len(got) < ends[2] {
			t.Fatalf("a batch was dropped although a later one is whole:\n%q", file.data)
		}
		check(t, open(t, file, quick).Append([]byte(event)))
		if after, err := committed(file.data, quick); err != nil || !bytes.Equal(after, file.data) {
			t.Fatalf("it cannot be carried on: %v", err)
		}
	})
}

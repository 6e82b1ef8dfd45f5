package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
)

// Journal is an append-only file of JSON Lines. A line is the caller's object
// with "seq" and "batch" in front and "hash" behind:
//
//	{"seq":7,"batch":7,…,"hash":"HEX"}
//	{"seq":8,"batch":7,…,"hash":"HEX","seal":"BASE64"}
//
// A hash covers the previous line's hash and seal, and its own line up to that
// member. A batch is named after its first line. Its last line carries a seal
// on its hash, which commits the batch: all of a batch counts, or none of it.
type Journal struct {
	dir  Dir
	name string
	keys Keys
	// Lines holds the committed lines as they were read.
	Lines [][]byte

	count int
	// head is what the next hash starts from.
	head  string
	size  int64
	seals []sealedLine
	file  File
	// failed is the error of a write, after which there may be no other.
	failed error
}

type sealedLine struct {
	line      int
	hash      plan.Digest
	signature seal.Signature
}

const (
	hashMember = `,"hash":"`
	sealMember = `","seal":"`
	lineEnd    = "\"}\n"
)

// ReadJournal reads a journal, which may not exist yet. It checks the whole
// chain and the last seal, which vouches for all before it. What a crash left
// of a last batch is dropped; any other fault is a *DamageError.
func ReadJournal(dir Dir, name string, keys Keys) (*Journal, error) {
	data, err := dir.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The chain starts from the journal's place, so that one cannot stand in for another.
	j := &Journal{dir: dir, name: name, keys: keys, head: plan.Sum([]byte(dir.Join(name))).Hex()}
	head, offset := j.head, 0
	for line := range bytes.Lines(data) {
		hash, signature, intact := follow(head, line)
		if !intact {
			if !torn(data[offset:], line, j.count+1) {
				// An altered seal shows only in the line after it.
				return nil, cmp.Or(j.checkLastSeal(), j.Damaged(len(j.Lines)+1, "it does not match its hash"))
			}
			break
		}
		j.Lines = append(j.Lines, line)
		head, offset = hash.Hex()+string(signature), offset+len(line)
		if signature != "" {
			j.count, j.head, j.size = len(j.Lines), head, int64(offset)
			j.seals = append(j.seals, sealedLine{j.count, hash, signature})
		}
	}
	j.Lines = j.Lines[:j.count]
	if err := j.checkLastSeal(); err != nil {
		return nil, err
	}
	return j, nil
}

// follow checks that line is the next link after head.
func follow(head string, line []byte) (next plan.Digest, signature seal.Signature, intact bool) {
	body, whole := bytes.CutSuffix(line, []byte(lineEnd))
	at := bytes.LastIndex(body, []byte(hashMember))
	if !whole || at < 0 {
		return "", "", false
	}
	hash, sealed, _ := bytes.Cut(body[at+len(hashMember):], []byte(sealMember))
	next = link(head, body[:at])
	return next, seal.Signature(sealed), next.Hex() == string(hash)
}

func link(head string, content []byte) plan.Digest {
	return plan.Sum(slices.Concat([]byte(head), content))
}

// torn reports whether rest, which starts with a bad line, can be the remains of
// the unsynced write of that batch: cut short, or with pages that never arrived and read as zeros.
func torn(rest, line []byte, batch int) bool {
	// No batch is begun until the one before it is synced.
	for _, start := range regexp.MustCompile(`\{"seq":\d+,"batch":(\d+),`).FindAllSubmatch(rest, -1) {
		if string(start[1]) != strconv.Itoa(batch) {
			return false
		}
	}
	if !bytes.HasSuffix(line, []byte("\n")) {
		return true
	}
	// A batch that ends before the file does was synced, so its zeros are damage.
	end := regexp.MustCompile(sealMember + `[\w+/=]+"}\n`).FindIndex(rest)
	return bytes.IndexByte(line, 0) >= 0 && (end == nil || end[1] == len(rest))
}

// CheckSeals checks every seal, not just the last.
func (j *Journal) CheckSeals() error { return j.checkSeals(j.seals) }

func (j *Journal) checkLastSeal() error { return j.checkSeals(j.seals[max(0, len(j.seals)-1):]) }

func (j *Journal) checkSeals(seals []sealedLine) error {
	for _, s := range seals {
		if !j.keys.Verify(seal.Journal, s.hash, s.signature) {
			return j.Damaged(s.line, "its seal is not from a device that may write this store")
		}
	}
	return nil
}

// Damaged blames a line, counted from 1.
func (j *Journal) Damaged(line int, cause string) error {
	return &DamageError{j.dir.Path(j.name) + ":" + strconv.Itoa(line), cause}
}

// Open makes the journal ready for Append. The caller must have held the
// only right to write it since before it was read.
func (j *Journal) Open() error {
	file, err := j.dir.FS.Edit(j.dir.Join(j.name))
	if err != nil {
		return err
	}
	j.file = file
	if err := file.Truncate(j.size); err != nil {
		return err
	}
	// The last batch may be readable and still not be on the disk. It is written again, byte for byte,
	// because Linux counts data as written once a sync of it has failed, and the next sync skips it.
	first := 0
	if n := len(j.seals); n > 1 {
		first = j.seals[n-2].line
	}
	last := bytes.Join(j.Lines[first:], nil)
	if err := writeDurably(file, last, j.size-int64(len(last))); err != nil {
		return err
	}
	return j.dir.Sync()
}

// Append commits JSON objects, each with at least one member, as one batch.
// After an error nobody knows what the disk holds, so every later call fails too.
func (j *Journal) Append(objects ...[]byte) error {
	if len(objects) == 0 || j.failed != nil {
		return j.failed
	}
	if err := j.keys.permit(); err != nil {
		return err
	}
	var batch []byte
	first := j.count + 1
	for i, object := range objects {
		j.count++
		start := len(batch)
		batch = fmt.Appendf(batch, `{"seq":%d,"batch":%d,%s`, j.count, first, object[1:len(object)-1])
		hash := link(j.head, batch[start:])
		j.head = hash.Hex()
		batch = append(batch, hashMember+j.head...)
		if i == len(objects)-1 {
			signature := string(j.keys.Sign(seal.Journal, hash))
			j.head += signature
			batch = append(batch, sealMember+signature...)
		}
		batch = append(batch, lineEnd...)
	}
	j.failed = writeDurably(j.file, batch, j.size)
	j.size += int64(len(batch))
	return j.failed
}

// Close ends writing.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

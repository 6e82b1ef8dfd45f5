package store

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
)

// Version is the format version of the store that this release writes.
const Version = 1

// Keys seal and check a store's records. Signer is nil for a reader.
type Keys struct {
	seal.Signer
	seal.Verifier
	// Permit, if set, is asked before each write whether the signer still has the right to it.
	Permit func() error
}

func (k Keys) permit() error {
	if k.Permit == nil {
		return nil
	}
	return k.Permit()
}

// Cell is a decision that is made once: a sealed JSON file holding a T.
type Cell[T any] struct {
	Dir  Dir
	Name string
	Keys Keys
}

type cellFile struct {
	Version int            `json:"format_version"`
	Body    jsontext.Value `json:"body"`
	Seal    seal.Signature `json:"seal"`
}

// digest covers the cell's place too, so that one cell cannot stand in for another.
func (c Cell[T]) digest(body []byte) plan.Digest {
	return plan.Sum(fmt.Appendf(nil, "%s\x00%s", c.Dir.Join(c.Name), body))
}

// Publish decides the cell unless it is taken, and reports whether it did.
func (c Cell[T]) Publish(value *T) (won bool, err error) {
	if err := c.Keys.permit(); err != nil {
		return false, err
	}
	body := plan.Canonical(value)
	data, err := json.Marshal(cellFile{Version, body, c.Keys.Sign(seal.Cell, c.digest(body))})
	if err != nil {
		return false, err
	}
	return c.Dir.Publish(c.Name, append(data, '\n'))
}

// Decide is Publish, and also returns what the cell holds afterwards.
func (c Cell[T]) Decide(value *T) (held *T, won bool, err error) {
	if won, err = c.Publish(value); won || err != nil {
		return value, won, err
	}
	if held, err = c.Read(); held == nil && err == nil {
		err = c.Damaged("it vanished")
	}
	return held, false, err
}

// Read returns what the cell holds, or nil if it is undecided.
func (c Cell[T]) Read() (*T, error) {
	return c.ReadSealedBy(func(*T) seal.Verifier { return c.Keys })
}

// Rely is Read for a caller who will act on the answer. A cell can be read before its publisher
// has made it durable, or after the publisher died trying, so a writer that finds one syncs it.
func (c Cell[T]) Rely() (*T, error) {
	value, err := c.Read()
	if value == nil || c.Keys.Signer == nil {
		return value, err
	}
	if err := c.Dir.Sync(); err != nil {
		return nil, err
	}
	return value, nil
}

// ReadSealedBy is Read for a cell that itself names who must have sealed it.
func (c Cell[T]) ReadSealedBy(sealer func(*T) seal.Verifier) (*T, error) {
	data, err := c.Dir.Read(c.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The version is read by itself, as a later format may differ in all the rest.
	var format struct {
		Version int `json:"format_version"`
	}
	if json.Unmarshal(data, &format) == nil && format.Version > Version {
		return nil, fmt.Errorf("%s has format version %d and this bclaw reads up to %d: upgrade bclaw", c.Dir.Path(c.Name), format.Version, Version)
	}
	var file cellFile
	value := new(T)
	if json.Unmarshal(data, &file) != nil || file.Version < 1 {
		return nil, c.Damaged("it is not a cell")
	}
	if json.Unmarshal(file.Body, value) != nil || !sealer(value).Verify(seal.Cell, c.digest(file.Body), file.Seal) {
		return nil, c.Damaged("its seal does not match its content")
	}
	return value, nil
}

// Taken reports whether the cell is decided, or may be: it neither checks the cell nor fails.
func (c Cell[T]) Taken() bool {
	_, err := c.Dir.Read(c.Name)
	return !errors.Is(err, fs.ErrNotExist)
}

// Damaged blames the cell.
func (c Cell[T]) Damaged(cause string) error { return &DamageError{c.Dir.Path(c.Name), cause} }

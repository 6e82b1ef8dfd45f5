package report

import (
	"bytes"
	"compress/gzip"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// stored is a Report in JSON. Sealing a record copies it several times, so past
// maxUnpacked tests they go into Packed: the same object, under gzip.
type stored struct {
	Tests    map[string]Status  `json:"tests"`
	Packed   []byte             `json:"packed,omitempty"`
	Problems []string           `json:"problems,omitempty"`
	Silent   map[string]Silence `json:"silent,omitempty"`
}

const maxUnpacked = 1000

// A map's keys differ, and checking that would take a copy of them all.
var unchecked = jsontext.AllowDuplicateNames(true)

// MarshalJSONTo implements json.MarshalerTo.
func (r *Report) MarshalJSONTo(out *jsontext.Encoder) error {
	if len(r.Tests) <= maxUnpacked {
		return json.MarshalEncode(out, stored{Tests: r.Tests, Problems: r.Problems, Silent: r.Silent})
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := json.MarshalWrite(w, r.Tests, json.Deterministic(true), unchecked); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return json.MarshalEncode(out, stored{Packed: packed.Bytes(), Problems: r.Problems, Silent: r.Silent})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Report) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	if r.Tests, r.Problems, r.Silent = s.Tests, s.Problems, s.Silent; s.Packed == nil {
		return nil
	}
	packed, err := gzip.NewReader(bytes.NewReader(s.Packed))
	if err != nil {
		return err
	}
	return json.UnmarshalRead(packed, &r.Tests, unchecked)
}

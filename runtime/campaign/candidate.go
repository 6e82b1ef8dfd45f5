package campaign

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/errand"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/campaign/patch"
	"bclaw/runtime/process"
	"bclaw/runtime/store"
)

// Candidate is the artifact whose digest names a trial. The new content of each file is the blob that its change names.
type Candidate struct {
	Version      int              `json:"format_version"`
	Changes      []patch.Change   `json:"prompt_change"`
	Capabilities CapabilityChange `json:"capability_change"`
}

// CapabilityChange holds two whole snapshots.
type CapabilityChange struct {
	Before       wire.Capabilities `json:"before"`
	After        wire.Capabilities `json:"after"`
	BeforeDigest plan.Digest       `json:"before_digest"`
	AfterDigest  plan.Digest       `json:"after_digest"`
}

// Switched returns the capabilities that differ, as they are afterwards.
func (c CapabilityChange) Switched() wire.Capabilities {
	return slices.DeleteFunc(slices.Clone(c.After), func(one wire.Capability) bool { return slices.Contains(c.Before, one) })
}

// Candidate reads a valid candidate.
func (c *Campaign) Candidate(digest plan.Digest) (*Candidate, error) {
	return get[Candidate](c, digest)
}

func baselineCapabilities(form *plan.Campaign) wire.Capabilities {
	all := make(wire.Capabilities, len(form.Capabilities.Baseline))
	for i, one := range form.Capabilities.Baseline {
		all[i] = wire.Capability(one)
	}
	return all
}

// switchTo returns the change that some switches make, if the form lets a candidate set them.
func switchTo(form *plan.Campaign, switches map[string]bool) (CapabilityChange, error) {
	before, after := baselineCapabilities(form), baselineCapabilities(form)
	for id, enabled := range switches {
		at := slices.IndexFunc(after, func(one wire.Capability) bool { return one.ID == id })
		if at < 0 || after[at].Enabled != enabled && !slices.Contains(form.Capabilities.Mutable, id) {
			return CapabilityChange{}, flaw("it switches a capability that the form does not list as mutable")
		}
		after[at].Enabled = enabled
	}
	return CapabilityChange{before, after, before.Digest(), after.Digest()}, nil
}

// In the generator's folder, a candidate is a folder of files, and a file of switches beside it.
func candidateFolder(n int) string { return fmt.Sprintf("candidate-%d/", n) }
func switchesFile(n int) string    { return fmt.Sprintf("candidate-%d.json", n) }

// blanks returns the generator's folder: for each candidate that it may return, a copy of the baseline.
func (p *pinned) blanks(form *plan.Campaign, most int) errand.Files {
	switches := map[string]bool{}
	for _, one := range form.Capabilities.Baseline {
		if slices.Contains(form.Capabilities.Mutable, one.ID) {
			switches[one.ID] = one.Enabled
		}
	}
	given := errand.Files{}
	for n := 1; n <= most; n++ {
		for name, data := range p.files {
			given[candidateFolder(n)+name] = data
		}
		if len(switches) > 0 || len(p.files) == 0 {
			given[switchesFile(n)] = append(plan.Canonical(switches), '\n')
		}
	}
	return given
}

// readCandidate returns the nth candidate that a generator left, with its files' new contents, or nil if it is the baseline.
// A flaw quotes nothing that the generator wrote.
func (p *pinned) readCandidate(form *plan.Campaign, left errand.Files, n int) (_ *Candidate, contents [][]byte, err error) {
	var switches map[string]bool
	if data, ok := left[switchesFile(n)]; ok && json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &switches) != nil {
		return nil, nil, flaw("its switches are not a JSON object of true and false")
	}
	candidate := &Candidate{Version: store.Version}
	if candidate.Capabilities, err = switchTo(form, switches); err != nil {
		return nil, nil, err
	}
	for name := range left {
		if name, inside := strings.CutPrefix(name, candidateFolder(n)); inside && p.modes[name] == "" {
			return nil, nil, flaw("it holds a file that the form does not list as mutable")
		}
	}
	size := int64(0)
	for _, name := range slices.Sorted(maps.Keys(p.modes)) {
		before := p.files[name]
		after, kept := left[candidateFolder(n)+name]
		if !kept || before != nil && bytes.Equal(before, after) {
			continue
		}
		if size += int64(len(after)); size > form.PerRun.OutputBytes {
			return nil, nil, flaw(fmt.Sprintf("its files take more than output_bytes, %d", form.PerRun.OutputBytes))
		}
		change, err := patch.Describe(name, p.modes[name], before, after)
		if err != nil {
			return nil, nil, flaw(err.Error())
		}
		candidate.Changes, contents = append(candidate.Changes, change), append(contents, after)
	}
	if len(candidate.Changes)+len(candidate.Capabilities.Switched()) == 0 {
		return nil, nil, nil
	}
	return candidate, contents, nil
}

// leaks reports whether a candidate adds a line in which the masker finds a credential.
func (c *Candidate) leaks(masker *process.Masker) bool {
	var added strings.Builder
	for _, change := range c.Changes {
		_, hunks, _ := strings.Cut(change.Diff, "\n@@")
		for line := range strings.Lines(hunks) {
			if text, isNew := strings.CutPrefix(line, "+"); isNew {
				added.WriteString(text)
			}
		}
	}
	return masker.Mask(added.String()) != added.String()
}

// collect stores the valid candidates among what a generator left. Of any other, only the reason is kept.
func (c *Campaign) collect(p *pinned, left errand.Files, most int, masker *process.Masker) (b batch, err error) {
	for n := 1; n <= most; n++ {
		candidate, contents, err := p.readCandidate(c.Form, left, n)
		var entry control.Candidate
		switch entry.Invalid, err = asFlaw(err); {
		case err != nil:
			return b, err
		case entry.Invalid != "":
		case candidate == nil:
			continue
		case candidate.leaks(masker.ValuesOnly()):
			entry.Invalid, b.Breach = "it holds a credential", "it put a credential from its environment into a candidate"
		case candidate.leaks(masker):
			entry.Invalid = "it holds what looks like a credential"
		default:
			for _, data := range contents {
				if err := c.blobs().Put(data); err != nil {
					return b, err
				}
			}
			if entry.Digest, err = put(c, candidate); err != nil {
				return b, err
			}
		}
		b.Candidates = append(b.Candidates, entry)
	}
	return b, nil
}

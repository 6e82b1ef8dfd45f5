package compiler

import (
	"cmp"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

type rollout struct {
	plan.Rollout
	at site
}

// checkRollouts checks each rollout, and that together they form one chain. It
// may start anywhere: only a store knows which epochs came before.
func (c *checker) checkRollouts(rollouts []rollout) {
	for _, r := range rollouts {
		c.label(r.at)
		c.count(r.at, "epoch", int64(r.Epoch))
		c.count(r.at, "minimum_writer_version", int64(r.MinimumWriterVersion))
		c.count(r.at, "minimum_reader_version", int64(r.MinimumReaderVersion))
		c.writers(r)
	}
	if slices.ContainsFunc(rollouts, func(r rollout) bool { return r.Epoch < 1 }) {
		return
	}
	slices.SortStableFunc(rollouts, func(a, b rollout) int { return cmp.Compare(a.Epoch, b.Epoch) })
	for _, r := range rollouts {
		c.rollouts = append(c.rollouts, r.Rollout)
	}
	for i := 1; i < len(rollouts); i++ {
		if before, r := rollouts[i-1], rollouts[i]; r.Epoch != before.Epoch+1 {
			c.fault(lang.InvalidRollout, r.at.at("epoch"), "%s has epoch %d, but follows epoch %d", r.at, r.Epoch, before.Epoch).
				Hintf("epochs go up by one, with no gap and no repeat").Note(before.at.at("epoch").Range, "the one before is here")
		}
	}
}

func (c *checker) writers(r rollout) {
	ids := make([]string, len(r.Writers))
	for i, w := range r.Writers {
		ids[i] = w.ID
	}
	holder := map[plan.PublicKey]site{}
	mayWrite := r.at.block != nil && r.at.block.Partial
	for i, at := range innerSites(r.at.block, lang.Writer, ids) {
		w := r.Writers[i]
		c.label(at)
		c.text(at, "status", string(w.Status))
		mayWrite = mayWrite || w.Status != plan.WriterRevoked
		if _, err := w.PublicKey.Bytes(); err != nil {
			c.fault(lang.InvalidRollout, at.at("public_key"), "%s has a bad key", at).Hintf("%s", err)
		} else if first, taken := holder[w.PublicKey]; taken {
			c.fault(lang.InvalidRollout, at.at("public_key"), "%s has the same key as %s", at, first).Hintf("each device has a key of its own")
		} else {
			holder[w.PublicKey] = at
		}
	}
	if !mayWrite {
		c.fault(lang.InvalidRollout, r.at.header(), "%s has no active writer", r.at).Hintf("no device could write the store again: add a writer")
	}
}

package eval

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/paths"
)

// Scripts returns the digest of each of the operator's own files that the plan runs from outside the source, by absolute path.
// Such a verifier finds its helpers beside it, so the declared ones count too.
func (p *Plan) Scripts() map[string]plan.Digest {
	sums := map[string]plan.Digest{p.adapter.script: p.adapter.sum}
	if slices.ContainsFunc(p.tasks, func(t task) bool { return t.verify.script != "" }) {
		for name, kind := range p.source.types {
			if file := filepath.Join(p.source.top(), name); kind.IsRegular() && covered(name, p.reach.shared) && isFile(file) {
				sums[file] = sumOf(file)
			}
		}
	}
	for _, t := range p.tasks {
		sums[t.prepare.script], sums[t.verify.script] = t.prepare.sum, t.verify.sum
	}
	delete(sums, "")
	return sums
}

// Drifted lists the scripts that prepare and verify run from the checkout, and that the source's revision has otherwise.
func (p *Plan) Drifted() []string { return p.drifted }

func (p *Plan) findDrift(ctx context.Context) error {
	scripts := map[string]bool{}
	for _, t := range p.tasks {
		scripts[t.prepare.script], scripts[t.verify.script] = true, true
	}
	delete(scripts, "")
	for _, script := range slices.Sorted(maps.Keys(scripts)) {
		name, _ := paths.Below(p.source.top(), realPath(script))
		if kind, there := p.source.types[name]; p.source.repo == nil || !there || !kind.IsRegular() {
			continue
		}
		committed, err := p.source.repo.ReadFile(ctx, p.source.at.Tree, name)
		if errors.Is(err, fs.ErrNotExist) { // it is a submodule's
			continue
		}
		found, readErr := os.ReadFile(script)
		if err := errors.Join(err, readErr); err != nil {
			return err
		}
		// Git may have converted the line ends.
		if cr := []byte("\r"); !bytes.Equal(bytes.ReplaceAll(found, cr, nil), bytes.ReplaceAll(committed, cr, nil)) {
			p.drifted = append(p.drifted, name)
		}
	}
	return nil
}

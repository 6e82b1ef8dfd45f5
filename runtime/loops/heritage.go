package loops

import (
	"slices"

	"bclaw/runtime/engine"
)

// inherit returns what a new loop takes over from a closed one. It copies the bodies, so that each loop's record is whole.
func (l *Loop) inherit(before *Loop) (*engine.Heritage, error) {
	heritage := &engine.Heritage{Loop: before.Loop, Origin: before.Origin(), Baseline: before.Baseline, Artifacts: slices.Clone(before.Inherited())}
	for _, item := range before.Ledger.Items {
		if artifact := item.Artifact; item.Deliverable() {
			artifact.ID = before.Loop + "/" + artifact.ID
			heritage.Artifacts = append(heritage.Artifacts, artifact)
		}
	}
	for _, artifact := range heritage.Artifacts {
		text, err := before.ReadBody(artifact.Body)
		if err == nil {
			_, err = l.PutBody([]byte(text))
		}
		if err != nil {
			return nil, err
		}
	}
	return heritage, nil
}

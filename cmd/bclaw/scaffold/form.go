package scaffold

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/lang"
	"bclaw/runtime/campaign"
)

// Form writes a campaign's form from a draft, and counts the values that it leaves to the person.
// Only the name and the objective are the agent's. The paths that it suggested are comments.
func Form(name, objective string, agent plan.Agent, draft *campaign.Draft) (_ File, blanks int, _ error) {
	w := &writer{cue: strings.HasSuffix(name, ".cue")}
	hints := suggested(w, draft)
	label := draft.Name
	if !regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`).MatchString(label) {
		label = "draft"
	}
	w.comment("A draft, with no authority. Decide each value that is commented out: none has a default.")
	w.comment("It was made from the objective " + w.quote(objective))
	w.blank()
	w.block("agent", "generator", func() {
		w.text("harness", string(agent.Harness))
		w.text("model", agent.Model)
		if len(agent.Argv) > 0 {
			w.set("argv", w.list(agent.Argv...))
		}
	})
	w.blank()
	w.block(string(lang.Campaign), label, func() {
		w.set("version", "1")
		w.text("objective", draft.Objective)
		w.text("revision", draft.Revision)
		w.text("generator", "generator")
		for _, kind := range lang.Campaign.Spec().Needs {
			w.blank()
			w.comment(kind.Spec().Doc)
			w.block(string(kind), "", func() {
				for _, attr := range kind.Spec().Attrs {
					if attr.Required {
						w.comment(attr.Doc)
						w.comment(strings.TrimSpace(attr.Name + w.either(" = ", ": ") + hints[kind][attr.Name]))
						blanks++
					}
				}
			})
		}
	})
	text := w.String()
	for range lang.Secrets(text) {
		return File{}, 0, errors.New("no form was written, as it would hold what looks like a credential: take that out of the objective or the command line")
	}
	if _, faults := lang.Load(lang.NewSource(name, []byte(text)), nil); !onlyBlanks(faults) {
		return File{}, 0, fmt.Errorf("no form was written, as it would have more faults than its blanks: %s", faults.Errors()[0].Message)
	}
	return File{Name: name, Text: text}, blanks, nil
}

func onlyBlanks(faults lang.Diagnostics) bool {
	for _, fault := range faults.Errors() {
		if fault.Code != lang.MissingField {
			return false
		}
	}
	return true
}

// suggested returns, by block and attribute, each of the agent's paths that is a committed file, with its true digest.
func suggested(w *writer, draft *campaign.Draft) map[lang.Kind]map[string]string {
	pin := func(attr, path string) map[string]string {
		if draft.Digests[path] == "" {
			return nil
		}
		return map[string]string{attr: w.quote(path), "digest": w.quote(string(draft.Digests[path]))}
	}
	hints := map[lang.Kind]map[string]string{
		lang.Exploration: pin("file", draft.Exploration), lang.HeldOut: pin("file", draft.HeldOut), lang.Evaluation: pin("adapter", draft.Adapter),
	}
	files := map[string]string{}
	for _, path := range draft.Files {
		if digest := draft.Digests[path]; digest != "" {
			files[w.quote(path)] = string(digest)
		}
	}
	if len(files) > 0 {
		hints[lang.Surface] = map[string]string{"files": w.dictionary(files)}
	}
	return hints
}

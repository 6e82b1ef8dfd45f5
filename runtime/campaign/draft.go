package campaign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/brief"
	"bclaw/runtime/campaign/errand"
	"bclaw/runtime/local"
	"bclaw/runtime/store"
	"bclaw/runtime/worker"
)

// Suggestion is all that an agent may say towards a form. No path in it is more than a hint to a person.
type Suggestion struct {
	Name        string   `json:"name"`
	Objective   string   `json:"objective"`
	Files       []string `json:"files"`
	Exploration string   `json:"exploration"`
	HeldOut     string   `json:"held_out"`
	Adapter     string   `json:"adapter"`
}

// Draft is a suggestion with the facts that bclaw found for it.
type Draft struct {
	Suggestion
	Revision string
	// Digests has each suggested path that is a committed file.
	Digests map[string]plan.Digest
}

const (
	draftFile = "draft.json"
	listFile  = "paths.txt"
	draftTask = `A person wants to measure whether changes to their agent's prompts make it better. Help them start on the form.
` + listFile + ` lists the paths in their repository. Fill in ` + draftFile + `, and add no key to it:
- name: a short one, of small letters, digits and underscores
- objective: theirs, as a clear instruction to whoever will edit the prompts
- files: the prompt files that could be edited
- exploration, held_out: two JSON files that look like separate sets of tasks
- adapter: the JSON file that looks like an evaluation's adapter
Leave a path empty if none fits.`
)

const draftPrefix = "draft-"

func (s *Store) draftConfig(device authority.Device, name string) local.Config {
	dir := filepath.Join(errandsDir(device), name)
	return local.Config{Repo: s.Repo, Home: device.Dir, Keys: device.KeysDir(), Dir: dir, Logs: filepath.Join(dir, "logs"), Family: filepath.Join(dir, "processes")}
}

// Draft has an agent read an objective and the repository's paths, but no file. It writes nothing in the repository.
func (s *Store) Draft(ctx context.Context, agent plan.Agent, objective string, timeout time.Duration) (*Draft, error) {
	head, err := s.Repo.Revision(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	paths, err := s.Repo.CommittedFiles(ctx)
	device, noDevice := s.Device()
	_, noAgent := errand.Prepare(ctx, s.Repo, head.Tree, "drafter", agent)
	if err := errors.Join(err, noDevice, noAgent); err != nil {
		return nil, err
	}
	config, list := s.draftConfig(device, draftPrefix+authority.Token(8)), strings.Join(paths, "\n")+"\n"
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := store.Disk(config.Dir).Lock(lockFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	done, err := errand.Errand{
		Config: config,
		Order: worker.Order{
			Agent: agent, Timeout: timeout, Contract: worker.Contract{Slot: "drafter", Place: worker.Place{Phase: "draft"}},
			Brief: brief.Brief{Sections: []brief.Section{{Title: "Your task", Text: draftTask}, {Title: "The objective", Text: objective, Data: true}}},
		},
		Scripts: head.Tree, Given: errand.Files{listFile: []byte(list), draftFile: plan.Canonical(Suggestion{})}, MaxBytes: strayBytes + int64(len(list)),
	}.Run(ctx)
	if err != nil {
		return nil, err
	} else if done.Failure != nil {
		return nil, fmt.Errorf("no form was drafted: %s", done.Failure.Detail)
	}
	draft, said := &Draft{Revision: string(head.Commit), Digests: map[string]plan.Digest{}}, done.Left[draftFile]
	if mask := (local.Config{Repo: s.Repo}).ReportRepo().Mask; mask(string(said)) != string(said) {
		return nil, errors.New("no form was drafted: the agent's answer holds what looks like a credential")
	}
	err = json.Unmarshal(bytes.TrimPrefix(said, []byte("\uFEFF")), &draft.Suggestion, json.RejectUnknownMembers(true))
	if err != nil || strings.TrimSpace(draft.Objective) == "" {
		return nil, errors.New("no form was drafted: the agent's answer has no objective, or has more than it was asked for. Try again, or with another agent")
	}
	for _, name := range append([]string{draft.Exploration, draft.HeldOut, draft.Adapter}, draft.Files...) {
		if !slices.Contains(paths, name) {
			continue
		}
		if data, err := s.Repo.ReadFile(ctx, head.Tree, name); err == nil {
			draft.Digests[name] = plan.Sum(data)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return draft, nil
}

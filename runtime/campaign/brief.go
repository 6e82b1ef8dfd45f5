package campaign

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/runtime/brief"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval/wire"
)

// brief tells the generator the objective and what exploration has shown. Its
// sources are the effect, the exploration tasks and earlier candidates: none knows of the held-out tasks.
func (c *Campaign) brief(exploration *wire.TaskSet, e control.Generate) (brief.Brief, error) {
	var task, tasks strings.Builder
	fmt.Fprintf(&task, "Propose up to %d different changes that would make an agent do better on %s.\n", e.Most, e.Metric)
	fmt.Fprintf(&task, "Each candidate N, from 1 to %d, has a folder candidate-N/ with a copy of the baseline. Edit it in place.\n", e.Most)
	task.WriteString("A candidate that you leave unchanged is not proposed, and one that holds any other file is invalid.\nIts files are:\n")
	for _, file := range e.Files {
		fmt.Fprintf(&task, "- %s\n", file.Path)
	}
	if len(e.Capabilities.Mutable) > 0 {
		task.WriteString("candidate-N.json switches the agent's capabilities on and off.\n")
	}
	task.WriteString("The winner is judged on other tasks than those below, so a change that only fits these will lose.\n")
	for _, one := range exploration.Tasks {
		fmt.Fprintf(&tasks, "## %s\n%s\n", one.ID, one.Input)
	}
	sections := []brief.Section{
		{Title: "Your task", Text: task.String()},
		{Title: "The objective", Text: e.Objective, Data: true},
		{Title: "The exploration tasks", Text: tasks.String(), Data: true},
	}
	for _, trial := range slices.Backward(e.Earlier) {
		text, err := c.recount(trial)
		if err != nil {
			return brief.Brief{}, err
		}
		sections = append(sections, brief.Section{Title: fmt.Sprintf("Earlier try %d", trial.Number), Text: text, Data: true, Ranked: true})
	}
	return brief.Brief{Sections: sections}, nil
}

func (c *Campaign) recount(trial control.Trial) (string, error) {
	if trial.Invalid != "" {
		return "It was invalid: " + trial.Invalid, nil
	}
	candidate, err := c.Candidate(trial.Digest)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if found := trial.Explored; found != nil {
		fmt.Fprintf(&text, "Verdict: %s, as %s.\n", found.Verdict, found.Reason)
		for _, task := range found.Tasks {
			fmt.Fprintf(&text, "%s: the baseline passed %d times, the candidate %d; %d runs had no verdict\n", task.Task, task.Baseline, task.Candidate, task.Unknown)
		}
	}
	for _, one := range candidate.Capabilities.Switched() {
		fmt.Fprintf(&text, "It set %s to %v.\n", one.ID, one.Enabled)
	}
	for _, change := range candidate.Changes {
		text.WriteString(change.Diff)
	}
	return text.String(), nil
}

package worker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
)

// Answer is a worker's result, read and checked against its contract.
type Answer struct {
	// Failure is set if the result is invalid or says that the turn failed. Only Usage counts then.
	Failure *attempt.Failure
	Usage   attempt.Usage

	Summary   string
	Question  string
	Verdict   evidence.Outcome
	Signal    bool
	Artifacts []Artifact
}

// Artifact is one as a worker writes it.
type Artifact struct {
	Type      string   `json:"type"`
	Body      string   `json:"body"`
	Addresses []string `json:"addresses"`
}

type status string

const (
	completed status = "completed"
	failed    status = "failed"
	blocked   status = "blocked"
)

// MaxArtifacts is the most that one result may hold.
const MaxArtifacts = 1000

// members is a result whose fields are decoded only if its phase needs them.
type members map[string]jsontext.Value

// Read finds a worker's result, in its file or else at the end of its last
// message. It is lenient about the wrapping and strict about the content.
func (c *Contract) Read(file, final []byte) Answer {
	var a Answer
	file, final = decoded(file), decoded(final)
	// When no result is needed, what a program happens to print last is not held against it.
	unasked := len(file) == 0 && c.Produces == ""
	result, err := find(file, final)
	if unasked && (err != nil || !hasKnownStatus(result)) {
		return a
	}
	if err == nil {
		err = c.decode(result, unasked, &a)
	}
	if err != nil {
		a.Failure = &attempt.Failure{Cause: attempt.CauseInvalid, Detail: "the result is invalid: " + err.Error()}
	}
	if a.Failure == nil {
		return a
	}
	// What cannot be read may have held artifacts.
	var artifacts []jsontext.Value
	unreadable := result == nil && (len(file) > 0 || bytes.Contains(final, []byte(`"artifacts"`)))
	a.Failure.Offered = unreadable || field(result, "artifacts", "", &artifacts) != nil || len(artifacts) > 0
	return Answer{Failure: a.Failure, Usage: a.Usage}
}

func find(file, final []byte) (members, error) {
	text, where := final, "the file BCLAW_RESULT is empty and the final message"
	if len(file) > 0 {
		text, where = file, "the file BCLAW_RESULT"
	}
	before, object := trailingObject(text)
	switch {
	case object == nil:
		return nil, fmt.Errorf("%s does not end with a whole JSON object", where)
	case len(file) > 0 && bytes.Contains(before, []byte("{")):
		// A message may talk of other objects. The file has no other use, so two in it are two answers.
		return nil, fmt.Errorf("%s must hold one JSON object, and no more", where)
	case tooManyTokens(object):
		return nil, fmt.Errorf("%s has an object of more than %d names and values", where, maxTokens)
	}
	var result members
	if err := json.Unmarshal(object, &result, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	return result, nil
}

// maxTokens bounds what a result takes once decoded, which for many small values is far more than its text.
const maxTokens = 100_000

func tooManyTokens(object []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for range maxTokens + 1 {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func hasKnownStatus(result members) bool {
	var said status
	return field(result, "status", "", &said) == nil && slices.Contains([]status{"", completed, failed, blocked}, said)
}

// field decodes a member, which may be absent or null.
func field[T any](result members, name, want string, into *T) error {
	if raw, ok := result[name]; ok && json.Unmarshal(raw, into, jsontext.AllowInvalidUTF8(true)) != nil {
		return fmt.Errorf("%q must be %s", name, want)
	}
	return nil
}

func (c *Contract) decode(result members, unasked bool, a *Answer) error {
	err := cmp.Or(
		decodeUsage(result, &a.Usage),
		field(result, "summary", "a string", &a.Summary),
		field(result, "signal", "true or false", &a.Signal),
	)
	if unasked {
		err = nil
	}
	var said status
	err = cmp.Or(c.checkFence(result), field(result, "status", "a string", &said), err)
	if err == nil && c.Produces == plan.TypeVerdict {
		err = field(result, "verdict", "a string", &a.Verdict)
	}
	if err != nil {
		return err
	}
	switch cmp.Or(said, completed) {
	case completed:
		return c.decodeProduct(result, a)
	case failed:
		detail := fmt.Sprintf("the agent says that it failed: %.2000s", cmp.Or(a.Summary, "it gave no summary"))
		a.Failure = &attempt.Failure{Cause: attempt.CauseFailed, Detail: detail}
		return nil
	case blocked:
		if field(result, "question", "", &a.Question) != nil || strings.TrimSpace(a.Question) == "" {
			return errors.New(`the status "blocked" needs a "question"`)
		}
		if a.Verdict == evidence.Accepted {
			return errors.New(`it is both "blocked" and "accepted"`)
		}
		a.Verdict = ""
		return nil
	}
	return fmt.Errorf(`"status" must be "completed", "failed" or "blocked", not %.40q`, said)
}

func decodeUsage(result members, into *attempt.Usage) error {
	const want = "an object whose input_tokens and output_tokens are whole numbers and whose cost_usd is a number, none below zero"
	var usage attempt.Usage
	if err := field(result, "usage", want, &usage); err != nil {
		return err
	}
	if !sane(usage.InputTokens) || !sane(usage.OutputTokens) || !sane(usage.CostUSD) {
		return errors.New(`"usage" must be ` + want)
	}
	*into = usage
	return nil
}

// sane keeps every total finite, and keeps a worker from refunding its budget.
func sane[T int64 | float64](figure *T) bool { return figure == nil || *figure >= 0 && *figure < 1e15 }

// checkFence compares the parts of the fence that the worker gave with those of its generation.
func (c *Contract) checkFence(result members) error {
	var given, own members
	if err := field(result, "fence", "an object", &given); err != nil {
		return err
	}
	if err := json.Unmarshal(plan.Canonical(c.Fence), &own); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		part, ok := given[name]
		if ok && (part.Canonicalize() != nil || !bytes.Equal(part, own[name])) {
			return fmt.Errorf("fence.%s is not that of this generation", name)
		}
	}
	return nil
}

func (c *Contract) decodeProduct(result members, a *Answer) error {
	switch c.Produces {
	case "":
		return nil
	case plan.TypeVerdict:
		if a.Verdict != evidence.Accepted && a.Verdict != evidence.ChangesRequested {
			return errors.New(`"verdict" must be "accepted" or "changes_requested"`)
		}
		return nil
	}
	const want = `a list of objects, each with a "body" string; [] means none, and a summary is no artifact`
	if result["artifacts"].Kind() != '[' {
		return errors.New(`"artifacts" must be ` + want)
	}
	if err := field(result, "artifacts", want, &a.Artifacts); err != nil {
		return err
	}
	if len(a.Artifacts) > MaxArtifacts {
		return fmt.Errorf("it has %d artifacts, and the limit is %d", len(a.Artifacts), MaxArtifacts)
	}
	citable := map[string]bool{}
	for _, input := range c.Inputs {
		if input.Type == c.Addresses {
			citable[input.ID] = true
		}
	}
	for i := range a.Artifacts {
		if err := c.checkArtifact(&a.Artifacts[i], citable); err != nil {
			return fmt.Errorf("artifact %d %w", i+1, err)
		}
	}
	return nil
}

func (c *Contract) checkArtifact(artifact *Artifact, citable map[string]bool) error {
	artifact.Type = cmp.Or(artifact.Type, c.Produces)
	switch {
	case strings.TrimSpace(artifact.Body) == "":
		return errors.New("has an empty body")
	case artifact.Type != c.Produces && len(artifact.Type) > 100:
		return errors.New("has a type that is too long to be a name")
	case c.Addresses == "" || artifact.Type != c.Produces:
		artifact.Addresses = nil
		return nil
	}
	if len(artifact.Addresses) == 0 && len(citable) > 0 {
		return fmt.Errorf(`must list in "addresses" the id of each %s that it answers`, c.Addresses)
	}
	// The list goes into the journal, so repeats must not make it longer than the loop's own ids.
	slices.Sort(artifact.Addresses)
	artifact.Addresses = slices.Compact(artifact.Addresses)
	for _, id := range artifact.Addresses {
		if !citable[id] {
			return fmt.Errorf("addresses %.40q, which is not the id of a %s", id, c.Addresses)
		}
	}
	return nil
}

package lang

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	cueload "cuelang.org/go/cue/load"
)

// vet does what `cue vet -c plan.cue schema.cue` does.
func vet(t *testing.T, pkg, plan string) error {
	t.Helper()
	schema, err := CUESchema(pkg)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(os.TempDir(), "no-such-folder")
	overlay := map[string]cueload.Source{
		filepath.Join(dir, "plan.cue"):   cueload.FromString(plan),
		filepath.Join(dir, "schema.cue"): cueload.FromString(schema),
	}
	instance := cueload.Instances([]string{"plan.cue", "schema.cue"}, &cueload.Config{Dir: dir, Overlay: overlay})[0]
	if instance.Err != nil {
		t.Fatal(instance.Err)
	}
	return newCUEContext().BuildInstance(instance).Validate(cue.Concrete(true))
}

// spellings holds every form that the decoder takes for an attribute, and some that it must not.
func spellings(attr *AttrSpec) (good, bad []string) {
	texts := []string{`"a"`, "1.5", "true"}
	if attr.Choices != nil {
		texts = nil
		for _, choice := range attr.Choices {
			texts = append(texts, fmt.Sprintf("%q", choice))
		}
	}
	list := "[" + strings.Join(texts, ", ") + "]"
	switch attr.Type {
	case String:
		return texts, []string{"[]", "{}"}
	case Int:
		return []string{"1", "1.0", `"1"`, "10e-1"}, []string{"2.5", `"two"`, "true"}
	case Number:
		return []string{"2", "0.5", `"0.5"`}, []string{`"two"`}
	case Bool:
		return []string{"true", `"false"`}, []string{"1", `"yes"`}
	case Duration:
		return []string{`"90s"`, `"1h30m"`}, []string{"90", `"soon"`}
	case Strings:
		return []string{list}, []string{`"a"`, "[[]]", "[null]"}
	case Lists:
		return []string{"[]", "[" + list + "]"}, []string{list}
	case StringMap:
		return []string{"{}", `{A: "a", "b c": 1}`}, []string{"[]", "{A: []}"}
	case ListMap:
		return []string{"{a: " + list + "}"}, []string{`{a: "b"}`}
	default:
		return []string{`"tree_changed()"`}, []string{"true"}
	}
}

// bodyWith adds to a block's fields all that it requires.
func bodyWith(spec *BlockSpec, fields map[string]string) []string {
	var body []string
	for name, value := range fields {
		body = append(body, name+": "+value)
	}
	for _, attr := range spec.Attrs {
		if good, _ := spellings(attr); attr.Required && fields[attr.Name] == "" {
			body = append(body, attr.Name+": "+good[0])
		}
	}
	if spec.holdsSteps() && fields[stepsField] == "" {
		body = append(body, `steps: [{phase: "inner"}]`)
	}
	for _, kind := range spec.Needs {
		if fields[string(kind)] == "" {
			body = append(body, string(kind)+": {"+strings.Join(bodyWith(kind.Spec(), nil), ", ")+"}")
		}
	}
	return body
}

// planWith puts a block's fields into the smallest plan that holds such a block.
func planWith(spec *BlockSpec, fields map[string]string) string {
	body := bodyWith(spec, fields)
	if spec.Kind == File {
		return strings.Join(body, "\n")
	}
	parent := Schema[slices.IndexFunc(Schema, func(s *BlockSpec) bool { return slices.Contains(s.Blocks, spec.Kind) })]
	if slices.Contains(stepKinds, spec.Kind) {
		return planWith(parent, map[string]string{stepsField: fmt.Sprintf(`[{%s: "a", %s}]`, spec.Kind, strings.Join(body, ", "))})
	}
	value := "{" + strings.Join(body, ", ") + "}"
	if spec.Label != nil {
		labels, _ := spellings(spec.Label)
		value = labels[0] + ": " + value
	}
	return planWith(parent, map[string]string{string(spec.Kind): value})
}

func TestSchemaAgreesWithTheDecoder(t *testing.T) {
	t.Parallel()
	var e Evaluator
	defer e.Close()
	agree := func(plan string, valid bool) {
		t.Helper()
		if _, faults := e.Load(NewSource("plan.cue", []byte(plan)), nil); faults.HasErrors() == valid {
			t.Errorf("the decoder finds %d faults in %s", len(faults), plan)
		}
		if err := vet(t, "", plan); (err == nil) != valid {
			t.Errorf("the schema says %.200v of %s", err, plan)
		}
	}
	for _, spec := range Schema {
		if spec.Kind == File || spec.Kind == Variable || spec.Kind == Locals {
			continue
		}
		agree(planWith(spec, nil), true)
		agree(planWith(spec, map[string]string{"stray": "1"}), false)
		for _, kind := range spec.Needs {
			agree(planWith(spec, map[string]string{string(kind): "null"}), false)
		}
		for _, attr := range spec.Attrs {
			good, bad := spellings(attr)
			for _, value := range slices.Concat(good, bad) {
				agree(planWith(spec, map[string]string{attr.Name: value}), slices.Contains(good, value))
			}
			agree(planWith(spec, map[string]string{attr.Name: "null"}), !attr.Required)
		}
	}
	for _, plan := range []string{
		`loop: l: {protocol: "p", slot: r: [{agent: "a"}, {agent: "b"}, null], budget: null}`,
		`loop: l: {protocol: "p", slot: r: []}, agent: a: null, command: null, imports: []`,
	} {
		agree(plan, true)
	}
}

func TestVet(t *testing.T) {
	sample := strings.Replace(cueSample, "string @tag(goal)", `"g"`, 1)
	if err := vet(t, "", sample); err != nil {
		t.Error(err)
	}
	if err := vet(t, "plans", "package plans\n"+sample); err != nil {
		t.Error(err)
	}
	for _, plan := range []string{
		`agnet: a: harness: "claude"`,
		`variable: v: default: 1`,
		`agent: a: harness: "clod"`,
		`agent: a: model: "m"`,
		`command: c: argv: []`,
		`command: c: {argv: ["a"], timeout: "0s"}`,
		`protocol: p: steps: []`,
		`protocol: p: steps: [{role: "r"}]`,
		`protocol: p: steps: [{phase: "a", use: "b", protocol: "q"}]`,
		`protocol: p: steps: [{cycle: "c", max_iterations: 1001, exit_when: "x", steps: [{phase: "a"}]}]`,
		`policy: p: grant: "gate:all": {channel: "system_hook", producer: "slot", attestation: "claim", issuer: "bclaw:operator"}`,
	} {
		if vet(t, "", plan) == nil {
			t.Errorf("it passes %s", plan)
		}
	}
}

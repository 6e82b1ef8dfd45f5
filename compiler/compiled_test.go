package compiler

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
)

// forge visits each value of a compiled plan. It gives visit a function that
// replaces the value, gives the plan a correct digest, and compiles it.
func forge(t *testing.T, visit func(path string, value any, try func(any) *Compiled)) {
	var root map[string]any
	if err := json.Unmarshal(plan.Canonical(mustCompile(t, planFile(t, everything)).Plan), &root); err != nil {
		t.Fatal(err)
	}
	delete(root, "digest")
	file := filepath.Join(t.TempDir(), "plan.json")
	var walk func(path string, value any, set func(any))
	walk = func(path string, value any, set func(any)) {
		visit(path, value, func(forged any) *Compiled {
			set(forged)
			root["digest"] = plan.DigestOf(root)
			compiled, _ := Compile(write(t, file, string(plan.Canonical(root))), Options{})
			delete(root, "digest")
			set(value)
			return compiled
		})
		switch value := value.(type) {
		case map[string]any:
			for _, key := range sortedKeys(value) {
				walk(path+"/"+key, value[key], func(v any) { value[key] = v })
			}
		case []any:
			for i := range value {
				walk(fmt.Sprintf("%s/%d", path, i), value[i], func(v any) { value[i] = v })
			}
		}
	}
	for _, key := range sortedKeys(root) {
		walk("/"+key, root[key], func(v any) { root[key] = v })
	}
}

func TestEveryValueOfACompiledPlanIsChecked(t *testing.T) {
	// What is free text, or a name that nothing refers to.
	free := regexp.MustCompile(`/(argv/\d|args/\d|env/A|model|writable/\d|protect/\d|report_file|goal|loop|memory/.*|description|unverified|` +
		`prompt|ask|items/\d|scope/\d|workspace/.*|policy/name|shadow_policy/name|protocol/name|use/name|steps/[012]/name)$`)
	forge(t, func(path string, value any, try func(any) *Compiled) {
		switch value.(type) {
		case string:
			if try(value) == nil {
				t.Fatalf("%s: refused unchanged", path)
			}
			if try("a\x00") != nil {
				t.Errorf("%s: a NUL was accepted", path)
			}
			if try("other") != nil && !free.MatchString(path) {
				t.Errorf("%s: an unknown choice or a dangling reference was accepted", path)
			}
		case float64:
			if try(-1) != nil {
				t.Errorf("%s: a negative number was accepted", path)
			}
		}
	})
}

func TestCompiledPlanWithAHole(t *testing.T) {
	needed := regexp.MustCompile(`/(steps(/\d)?|phase|cycle|each|use|work|exit_when|test|not|(all|any)(/\d)?|protocol|` +
		`roles(/\w+(/\d)?)?|agents(/\w+)?|bindings(/\w+)?|commands(/\w+)?|argv|policy|memory|workspace|setup/\d)$`)
	forge(t, func(path string, value any, try func(any) *Compiled) {
		holes := []any{nil}
		switch value.(type) {
		case map[string]any:
			holes = append(holes, map[string]any{})
		case []any:
			holes = append(holes, []any{})
		}
		for _, hole := range holes {
			compiled := try(hole)
			if compiled == nil {
				continue
			}
			if needed.MatchString(path) {
				t.Errorf("%s: %v was accepted", path, hole)
			}
			// A run stores the plan that it is given, and must be able to read it back.
			if _, err := plan.Decode(plan.Canonical(compiled.Plan)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
}

package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
)

// request holds the arguments of bclaw_loop. Each intent reads a few.
type request struct {
	Intent string `json:"intent"`
	Loop   string `json:"loop_id,omitempty"`

	File     string            `json:"file,omitempty"     jsonschema:"the plan file"`
	Name     string            `json:"loop,omitempty"     jsonschema:"the loop block, if the plan has several"`
	Goal     string            `json:"goal,omitempty"     jsonschema:"in place of the plan's own"`
	Vars     map[string]string `json:"vars,omitempty"`
	Continue string            `json:"continue,omitempty" jsonschema:"a closed loop to start from"`

	Wait     *float64 `json:"wait_seconds,omitempty" jsonschema:"the most to wait for the loop; 45 by default"`
	Artifact string   `json:"artifact,omitempty"     jsonschema:"an artifact's id or type, to get its body"`
	Slot     string   `json:"slot_id,omitempty"`

	Fence  *attempt.Fence `json:"fence,omitempty"  jsonschema:"exactly as the intent turn returned it"`
	Result object         `json:"result,omitempty" jsonschema:"the JSON object that the brief asks for"`
	Text   string         `json:"text,omitempty"`
	Type   string         `json:"type,omitempty"`

	Turn     attempt.TurnID `json:"turn_id,omitempty"`
	Epoch    *int           `json:"expected_epoch,omitempty"`
	Cause    string         `json:"cause,omitempty"`
	Liveness string         `json:"liveness_evidence,omitempty" jsonschema:"how you know that the worker is gone or stuck"`
}

type object map[string]json.RawMessage

// intent is one thing that bclaw_loop does. There is none for a person's decisions, and there must never be.
type intent struct {
	name, does   string
	needs, takes []string
	do           func(*call, context.Context) (*sdk.CallToolResult, error)
}

func intents() []intent {
	const id, wait = "loop_id", "wait_seconds"
	return []intent{
		{"open", "Start a loop from a plan, then as advance.", []string{"file"}, []string{"loop", "goal", "vars", "continue", wait}, (*call).open},
		{"get", "Where a loop stands, with its gates and artifacts; or one artifact's body.", []string{id}, []string{"artifact"}, (*call).get},
		{"list", "The latest loops, newest first.", nil, nil, (*call).list},
		{"advance", "Wait until the loop has a turn for you, needs a person, or ends.", []string{id}, []string{wait}, (*call).advance},
		{"turn", "Take a turn that is offered. It returns, once, the brief, the directory to work in and the fence.", []string{id}, []string{"slot_id", wait}, (*call).turn},
		{"progress", "Tell whoever watches what you are doing.", []string{id, "fence", "text"}, nil, (*call).progress},
		{"complete_turn", "Hand your turn in, then as advance.", []string{id, "fence", "result"}, []string{wait}, (*call).completeTurn},
		{"add_artifact", "Add text to the record. It opens no gate.", []string{id, "type", "text"}, nil, (*call).addArtifact},
		{"pause", "Stop the loop for now.", []string{id}, nil, (*call).pause},
		{"resume", "Drive a paused loop on, with fresh attempts, then as advance.", []string{id}, []string{wait}, (*call).resume},
		{"takeover", "Fence a turn's worker, so that the turn is offered or launched again.", []string{id, "expected_epoch", "cause", "liveness_evidence"}, []string{"slot_id", "turn_id"}, (*call).takeover},
	}
}

func loopDescription() string {
	var text strings.Builder
	text.WriteString("Drive and inspect bclaw loops, and work in them. The intents, with their arguments ([optional]):\n")
	for _, i := range intents() {
		fmt.Fprintf(&text, "- %s: %s\n", i.signature(), i.does)
	}
	return text.String()
}

func (i intent) signature() string {
	arguments := slices.Clone(i.needs)
	for _, name := range i.takes {
		arguments = append(arguments, "["+name+"]")
	}
	return i.name + "(" + strings.Join(arguments, ", ") + ")"
}

func loopSchema() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[request](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[object](): {Type: "object"}}})
	if err != nil {
		return nil, err
	}
	for _, i := range intents() {
		schema.Properties["intent"].Enum = append(schema.Properties["intent"].Enum, i.name)
	}
	// Some models' APIs take one type for an argument, and refuse "or null".
	for _, property := range schema.Properties {
		if n := len(property.Types); n > 0 {
			property.Type, property.Types = property.Types[n-1], nil
		}
	}
	return schema, nil
}

// fits refuses a request that lacks an argument, or has one that would be ignored.
func (i intent) fits(r request) error {
	var given object
	if err := json.Unmarshal(plan.Canonical(r), &given); err != nil {
		return err
	}
	// An empty result is whole, and is left out of the JSON.
	if r.Result != nil {
		given["result"] = json.RawMessage("{}")
	}
	for _, name := range i.needs {
		if given[name] == nil {
			return fmt.Errorf("%q is missing: the intent is %s", name, i.signature())
		}
	}
	for name := range given {
		if name != "intent" && !slices.Contains(i.needs, name) && !slices.Contains(i.takes, name) {
			return fmt.Errorf("%q does not belong here: the intent is %s", name, i.signature())
		}
	}
	return nil
}

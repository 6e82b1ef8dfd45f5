package worker

import (
	"maps"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/evidence"
)

// schema is as much of JSON Schema as the models' APIs agree on.
type schema struct {
	Type        string            `json:"type,omitzero"`
	Description string            `json:"description,omitzero"`
	Enum        []string          `json:"enum,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Items       *schema           `json:"items,omitzero"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Additional  *bool             `json:"additionalProperties,omitzero"`
}

// Schema returns a JSON Schema for the result, or nil if the phase needs none. It only
// guides a model: Read decides. A strict one requires every field, and lets null stand for none.
func (c *Contract) Schema(strict bool) []byte {
	if c.Produces == "" {
		return nil
	}
	object := func(properties map[string]schema) schema {
		if !strict {
			return schema{Type: "object", Properties: properties}
		}
		return schema{Type: "object", Properties: properties, Required: slices.Sorted(maps.Keys(properties)), Additional: new(false)}
	}
	optional := func(description string, s schema) schema {
		return schema{Description: description, AnyOf: []schema{s, {Type: "null"}}}
	}
	text := schema{Type: "string"}
	fields := map[string]schema{
		"status":   {Type: "string", Enum: []string{string(completed), string(failed), string(blocked)}},
		"summary":  text,
		"question": optional("Only with the status blocked.", text),
		"signal":   optional("Only where the brief speaks of a signal.", schema{Type: "boolean"}),
	}
	if c.Produces == plan.TypeVerdict {
		fields["verdict"] = optional("Needed with the status completed.", schema{Type: "string", Enum: []string{string(evidence.Accepted), string(evidence.ChangesRequested)}})
	} else {
		artifact := map[string]schema{"body": text}
		if c.Addresses != "" {
			artifact["addresses"] = schema{Type: "array", Items: &text}
		}
		fields["artifacts"] = schema{Type: "array", Description: "Needed with the status completed.", Items: new(object(artifact))}
	}
	return plan.Canonical(object(fields))
}

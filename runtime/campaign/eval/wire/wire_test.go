package wire

import (
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"bclaw/compiler/plan"
)

const fullResult = `{"schema_version":1,"status":"completed","error_code":"none","turns":{"value":0,"semantics":"step"},
"usage":{"input_tokens":1,"output_tokens":2,"reasoning_tokens":3,"cache_read_tokens":4,"cache_write_tokens":5,"total_tokens":0},
"cost":{"amount":0.5,"currency":"EUR"},"harness":{"id":"h","version":"1"},"adapter":{"id":"a"},"model":{"id":"m","config_id":"c"},
"trajectory_ref":"runs/1","artifact_refs":["output/a"]}`

// A damaged result is refused with a place, or else is one that reads back the same from what we would write of it.
func TestDamagedResults(t *testing.T) {
	if r, err := ParseResult([]byte(fullResult)); err != nil || r.Usage.Total == nil || *r.Usage.CacheWrite != 5 {
		t.Fatalf("got %+v, %v", r, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(fullResult)).Draw(t, "from")
		to := rapid.IntRange(from, min(from+12, len(fullResult))).Draw(t, "to")
		patch := rapid.SampledFrom([]string{"", "null", "-1", "1e999", "0.5", "[", "]", "{", "}", `"`, ",", ":", "\xff", "\r\n", "é"}).Draw(t, "patch")
		result, err := ParseResult([]byte(fullResult[:from] + patch + fullResult[to:]))
		if fault, ok := errors.AsType[*Error](err); ok && fault.Line > 0 && fault.Column > 0 {
			return
		}
		if again, againErr := ParseResult(plan.Canonical(result)); err != nil || againErr != nil || !reflect.DeepEqual(result, again) {
			t.Fatalf("%+v (%v) reads back as %+v (%v)", result, err, again, againErr)
		}
	})
}

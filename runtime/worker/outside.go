package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/tree"
)

// Host lends sites to outside workers, which it neither starts nor ends.
type Host interface {
	// Lend returns where to work at a prepared site, and the brief's text.
	Lend(order Order) (dir, brief string, err error)
	// Holds reports whether a site that was lent is still there.
	Holds(site string) bool
	// Reclaim returns what is at a lent site, which was prepared at from, along with the worker's result.
	Reclaim(ctx context.Context, order Order, from tree.Snapshot, result []byte) (Return, error)
}

// MaxResult is the most bytes that a result may take.
const MaxResult = 8 << 20

// FenceIn returns the fence in a message from an outside worker, which must have all its parts.
func FenceIn(message []byte) (fence attempt.Fence, err error) {
	if len(message) > MaxResult {
		return fence, fmt.Errorf("the result is larger than %d MB", MaxResult>>20)
	}
	result, err := find(nil, decoded(message))
	if err != nil {
		return fence, errors.New("the result must be one whole JSON object")
	}
	var given, all members
	if err := errors.Join(field(result, "fence", "an object", &given), json.Unmarshal(plan.Canonical(fence), &all)); err != nil {
		return fence, err
	}
	maps.DeleteFunc(all, func(name string, _ jsontext.Value) bool { return given[name] != nil && given[name].Kind() != 'n' })
	if len(all) > 0 {
		return fence, fmt.Errorf(`"fence" must be all that came with the turn, and it lacks %s`, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	return fence, field(result, "fence", "as it came with the turn", &fence)
}

package report

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
)

func TestStored(t *testing.T) {
	for _, n := range []int{0, maxUnpacked, maxUnpacked + 1} {
		want := &Report{Tests: tests{}, Problems: []string{"cut off"}}
		for i := range n {
			want.Tests[fmt.Sprintf("é \"\x00 %d", i)] = []Status{Passed, Failed, Skipped}[i%3]
		}
		data, got := plan.Canonical(want), new(Report)
		if err := json.Unmarshal(data, got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d tests came back as %d: %v", n, len(got.Tests), err)
		}
		if packed := bytes.Contains(data, []byte(`"packed"`)); packed != (n > maxUnpacked) || !bytes.Equal(data, plan.Canonical(got)) {
			t.Errorf("%d tests are stored as %.80s", n, data)
		}
	}
}

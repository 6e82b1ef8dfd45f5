package compiler

import "testing"

func BenchmarkCheck(b *testing.B) {
	paths := []string{planFile(b, everything)}
	b.ReportAllocs()
	for b.Loop() {
		if faults := Check(paths, nil, nil); len(faults) > 0 {
			b.Fatal(summary(faults))
		}
	}
}

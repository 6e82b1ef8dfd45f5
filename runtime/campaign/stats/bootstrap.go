package stats

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Draws is the number of resamples behind an Interval.
const Draws = 10_000

// Interval is a 95% confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Bootstrap returns the percentile interval for the mean of values. There is none for fewer than two.
func Bootstrap(values []float64, seed string) (Interval, bool) {
	if len(values) < 2 {
		return Interval{}, false
	}
	sum := sha256.Sum256([]byte(seed))
	random := splitMix(binary.BigEndian.Uint64(sum[:]))
	means := make([]float64, Draws)
	for i := range means {
		total := 0.0
		for range values {
			total += values[random.below(len(values))]
		}
		means[i] = total / float64(len(values))
	}
	slices.Sort(means)
	const tail = Draws / 40
	return Interval{means[tail-1], means[Draws-tail]}, true
}

// splitMix is the SplitMix64 generator. It is here so that an interval is the same in every release.
type splitMix uint64

func (s *splitMix) below(n int) uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	index, _ := bits.Mul64(z^z>>31, uint64(n))
	return index
}

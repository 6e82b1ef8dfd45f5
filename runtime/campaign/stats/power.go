package stats

import "math"

// Hurdle is one test that a gain must pass.
type Hurdle struct {
	Tasks int
	Level float64
}

// Design describes a series of independent tests of one gain.
type Design struct {
	Hurdles []Hurdle
	// Spread is the standard deviation of one task's difference. Step is the unit in which a difference moves, if any.
	Spread, Step float64
	// Least is the estimate below which a test fails whatever its p-value.
	Least float64
}

// Power approximates the chance that a true gain passes every test, by Student's t.
func (d Design) Power(gain float64) float64 {
	power := 1.0
	for _, h := range d.Hurdles {
		n := float64(h.Tasks)
		// A sign-flip test takes its spread from the data, and so needs t rather than z: this is t's first correction.
		z := math.Sqrt2 * math.Erfinv(1-2*h.Level)
		t := z + (z*z*z+z)/(4*max(1, n-1))
		standardError := d.Spread / math.Sqrt(n)
		// A flip moves the sum by twice a step, and ties count against the candidate: that costs one step.
		needed := max(d.Least, t*standardError+d.Step/n)
		power *= math.Erfc((needed-gain)/standardError/math.Sqrt2) / 2
	}
	return power
}

// Detectable returns the smallest gain that has the given power. There is none if even limit has less.
func (d Design) Detectable(power, limit float64) (float64, bool) {
	if d.Power(limit) < power {
		return 0, false
	}
	low, high := 0.0, limit
	for high-low > Tolerance {
		if middle := (low + high) / 2; d.Power(middle) < power {
			low = middle
		} else {
			high = middle
		}
	}
	return high, true
}

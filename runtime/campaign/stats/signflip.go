// Package stats holds the tests and intervals of paired comparisons. Every
// function takes one difference for each task, and is deterministic.
package stats

import "math"

// Mean is zero for no values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(max(1, len(values)))
}

// Tolerance absorbs rounding, so that a tie stays a tie.
const Tolerance = 1e-9

// SignFlip returns the one-sided p-value for differences above null: the share
// of the 2^n ways to sign their distances from it whose sum is at least the one seen.
//
// It counts all of them, over whole-number weights. Differences that share no
// small unit are rounded down to one. Lowering a difference never lowers p, so
// the result is then at least the exact one.
func SignFlip(differences []float64, null float64) float64 {
	sizes, largest := make([]float64, len(differences)), 0.0
	for i, d := range differences {
		sizes[i] = math.Abs(d - null)
		largest = max(largest, sizes[i])
	}
	if largest <= Tolerance {
		return 1
	}
	scale := float64(steps(sizes, largest)) / largest
	weights, against := make([]int, 0, len(sizes)), 0
	for i, size := range sizes {
		weight := int(size*scale + Tolerance)
		if size > Tolerance && differences[i] < null {
			weight = int(math.Ceil(size*scale - Tolerance))
			against += weight
		}
		if weight > 0 {
			weights = append(weights, weight)
		}
	}
	// chance[s] is that of the negative signs weighing s in all. A sum is as large if they weigh no more than was seen.
	chance := make([]float64, against+1)
	chance[0] = 1
	for _, weight := range weights {
		for s := against; s >= 0; s-- {
			if s >= weight {
				chance[s] += chance[s-weight]
			}
			chance[s] /= 2
		}
	}
	p := 0.0
	for _, c := range chance {
		p += c
	}
	return min(1, p)
}

// steps returns into how many units to cut the largest size: the fewest that
// measure every size, or else as many as keep the count's work bounded.
func steps(sizes []float64, largest float64) int {
	const work, coarsest, finest = 400e6, 8, 1024
	n := float64(len(sizes))
	most := int(min(finest, max(coarsest, work/(n*n))))
next:
	for count := 1; count < most; count++ {
		for _, size := range sizes {
			if units := size / largest * float64(count); math.Abs(units-math.Round(units)) > Tolerance {
				continue next
			}
		}
		return count
	}
	return most
}

// FewestTasks returns the least k at which SignFlip can reach a level, since k tasks give p ≥ 2^-k.
func FewestTasks(level float64) int { return int(math.Ceil(-math.Log2(level))) }

// AtMost returns the chance of at most k events in n independent trials. The chance of each is between 0 and 1.
func AtMost(k, n int, chance float64) float64 {
	// In logarithms, since the first terms of a long series are too small to hold.
	p, term := 0.0, float64(n)*math.Log1p(-chance)
	for i := range min(k, n) + 1 {
		p += math.Exp(term)
		term += math.Log(float64(n-i) / float64(i+1) * chance / (1 - chance))
	}
	return min(1, p)
}

// FewestTrials returns the least n at which AtMost can reach a level.
func FewestTrials(chance, level float64) int {
	return int(math.Ceil(math.Log(level) / math.Log1p(-chance)))
}

// LogRatio returns ln(a/b) for amounts that are not negative, held within ±ln(clip).
func LogRatio(a, b, clip float64) float64 {
	if a == b {
		return 0
	}
	return math.Log(min(clip, max(1/clip, a/b)))
}

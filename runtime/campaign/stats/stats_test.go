package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// enumerate is the definition: it tries every way to sign the distances.
func enumerate(differences []float64, null float64) float64 {
	asLarge := 0
	for flips := range 1 << len(differences) {
		change := 0.0
		for i, d := range differences {
			change -= float64(flips>>i&1) * (d - null)
		}
		if change >= -Tolerance {
			asLarge++
		}
	}
	return float64(asLarge) / float64(int(1)<<len(differences))
}

func TestSignFlipCountsEveryWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		repetitions, null := 1+random.IntN(7), -0.05*float64(random.IntN(4))
		rates, ratios := make([]float64, random.IntN(13)), make([]float64, 12)
		for i := range rates {
			rates[i] = float64(random.IntN(2*repetitions+1)-repetitions) / float64(repetitions)
		}
		if got, want := SignFlip(rates, null), enumerate(rates, null); got != want {
			t.Fatalf("%v against %g: p = %g, want %g", rates, null, got, want)
		}
		for i := range ratios {
			ratios[i] = random.NormFloat64()
		}
		if got, want := SignFlip(ratios, null), enumerate(ratios, null); math.Abs(got-want) > 0.005 {
			t.Fatalf("%v against %g: p = %g, want about %g", ratios, null, got, want)
		}
	}
}

// Rounding the sizes may move a p-value, but never the test's level.
func TestSignFlipKeepsItsLevel(t *testing.T) {
	random, sizes := rand.New(rand.NewPCG(2, 2)), make([]float64, 9)
	for i := range sizes {
		sizes[i] = math.Exp(3 * random.NormFloat64())
	}
	var all []float64
	for signs := range 1 << len(sizes) {
		signed := slices.Clone(sizes)
		for i := range signed {
			signed[i] *= float64(1 - 2*(signs>>i&1))
		}
		all = append(all, SignFlip(signed, 0))
	}
	slices.Sort(all)
	for i, p := range all {
		if share := float64(i+1) / float64(len(all)); share > p {
			t.Fatalf("%g of the signings have p ≤ %g", share, p)
		}
	}
}

func TestSignFlipOfManyTasks(t *testing.T) {
	// 5,100 wins of 10,000 is two standard deviations: 0.0233 with the correction for ties.
	differences := append(slices.Repeat([]float64{1}, 5100), slices.Repeat([]float64{-1}, 4900)...)
	if p := SignFlip(differences, 0); math.Abs(p-0.0233) > 0.0001 {
		t.Errorf("p = %g", p)
	}
}

func TestFewestTasks(t *testing.T) {
	for _, level := range []float64{0.5, 0.25, 0.2, 0.03125, 0.025, 1e-6} {
		wins := slices.Repeat([]float64{1}, FewestTasks(level))
		if SignFlip(wins, 0) > level || SignFlip(wins[1:], 0) <= level {
			t.Errorf("%d tasks for %g", len(wins), level)
		}
	}
}

func TestAtMost(t *testing.T) {
	for _, c := range []struct {
		k, n         int
		chance, want float64
	}{{0, 20, 0.2, 0.011529}, {1, 20, 0.2, 0.069175}, {9, 3, 0.5, 1}, {4999, 9999, 0.5, 0.5}} {
		if got := AtMost(c.k, c.n, c.chance); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%+v: got %g", c, got)
		}
	}
	if n := FewestTrials(0.1, 0.025); AtMost(0, n, 0.1) > 0.025 || AtMost(0, n-1, 0.1) <= 0.025 {
		t.Errorf("%d trials", n)
	}
}

func TestBootstrap(t *testing.T) {
	if _, exists := Bootstrap([]float64{1}, "s"); exists {
		t.Error("one value has an interval")
	}
	// The mean of 100 fair tosses has its 2.5% and 97.5% points at 0.40 and 0.60.
	tosses := slices.Repeat([]float64{0, 1}, 50)
	got, _ := Bootstrap(tosses, "s")
	if again, _ := Bootstrap(tosses, "s"); again != got || math.Abs(got.Low-0.4) > 0.011 || math.Abs(got.High-0.6) > 0.011 {
		t.Errorf("%+v, and then %+v", got, again)
	}
}

// With this many tasks the unit is coarser than the distance of a tie from null.
func TestRoundingGivesNoEvidence(t *testing.T) {
	differences := append(slices.Repeat([]float64{0}, 4800), slices.Repeat([]float64{-1}, 200)...)
	if p := SignFlip(differences, -0.02); p < 0.5 {
		t.Errorf("a mean of -0.04 lies above -0.02, with p = %g", p)
	}
}

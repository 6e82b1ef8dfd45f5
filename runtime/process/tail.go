package process

import "slices"

// Tail is a writer that keeps the last bytes written to it, unmasked.
type Tail struct {
	size int
	ring []byte // grows to size
	next int    // the oldest byte, once ring is full
}

// NewTail returns a Tail that keeps n bytes.
func NewTail(n int) *Tail { return &Tail{size: n} }

func (t *Tail) Write(p []byte) (int, error) {
	n := len(p)
	room := min(t.size-len(t.ring), n)
	// Growing by steps would leave several times the size behind as garbage.
	if len(t.ring)+room > max(cap(t.ring), 64<<10) {
		t.ring = slices.Grow(t.ring, t.size-len(t.ring))
	}
	t.ring, p = append(t.ring, p[:room]...), p[room:]
	for p = p[max(0, len(p)-t.size):]; len(p) > 0; {
		copied := copy(t.ring[t.next:], p)
		t.next, p = (t.next+copied)%t.size, p[copied:]
	}
	return n, nil
}

// Bytes returns what is kept. It is no copy, and the next Write changes it.
func (t *Tail) Bytes() []byte {
	if t.next > 0 {
		slices.Reverse(t.ring[:t.next])
		slices.Reverse(t.ring[t.next:])
		slices.Reverse(t.ring)
		t.next = 0
	}
	return t.ring
}

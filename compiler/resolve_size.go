package compiler

import "bclaw/lang"

// The limits on a protocol with every use expanded.
const (
	maxSteps = 10_000
	maxText  = 16 << 20
)

// size is that of a protocol with every use expanded. Each protocol is measured
// once, so one that would grow exponentially is refused before it is built.
type size struct {
	steps, depth, text int
	tooLarge           bool
}

// measure also resolves the protocol's uses, and cuts those that close a cycle.
func (r *resolver) measure(protocol *lang.Block) *size {
	if s := r.sizes[protocol]; s != nil {
		return s
	}
	r.sizes[protocol] = nil // met, and not yet measured
	s := &size{}
	r.addSize(s, protocol, 0)
	// One that uses a protocol which is too large has nothing to add.
	if !s.tooLarge {
		s.tooLarge = !r.withinLimits(blockSite(protocol), *s)
	}
	r.sizes[protocol] = s
	r.measured = append(r.measured, protocol)
	return s
}

func (r *resolver) addSize(s *size, b *lang.Block, depth int) {
	s.depth = max(s.depth, depth)
	for _, attr := range b.Attrs {
		s.text += textSize(attr.Value)
	}
	for _, inner := range b.Blocks {
		s.steps++
		r.addSize(s, inner, depth+1)
	}
	if b.Spec.Kind != lang.Use {
		return
	}
	name := b.Get("protocol")
	target := r.find(lang.Protocol, name)
	if measured, met := r.sizes[target]; met && measured == nil {
		r.faults.Add(lang.ImportCycle, name.Range, "%s uses itself", target.Title()).Hintf("%s", cycleHint(target, "use; a cycle block repeats steps"))
	} else if target != nil {
		r.targets[b] = target
		used := r.measure(target)
		s.tooLarge = s.tooLarge || used.tooLarge
		if !s.tooLarge {
			s.steps += used.steps
			s.text += used.text + used.steps*len(b.Name())
			s.depth = max(s.depth, depth+used.depth)
		}
	}
}

func textSize(v *lang.Value) int {
	n := len(v.String())
	if v.Condition != nil {
		n += v.Range.End - v.Range.Start
	}
	for _, item := range v.Items {
		n += textSize(item) + 1
	}
	return n
}

func (c *checker) withinLimits(protocol site, s size) bool {
	switch {
	case s.steps > maxSteps:
		c.fault(lang.LimitExceeded, protocol.header(), "%s has more than %d steps, counting those that it uses", protocol, maxSteps)
	case s.depth > lang.MaxNesting:
		c.fault(lang.LimitExceeded, protocol.header(), "%s nests more than %d levels deep, counting those that it uses", protocol, lang.MaxNesting)
	case s.text > maxText:
		c.fault(lang.LimitExceeded, protocol.header(), "%s holds more than %d MB of text, counting those that it uses", protocol, maxText>>20)
	default:
		return true
	}
	return false
}

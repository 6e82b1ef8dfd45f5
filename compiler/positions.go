package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// positions says where the parts of a resolved protocol or loop were written,
// and which of their values are unknown. It is empty for a compiled plan.
type positions struct {
	// protocols and steps hold blocks with the loop's changes laid over them.
	protocols  map[*plan.Protocol]*lang.Block
	steps      map[*plan.Step]*lang.Block
	conditions map[*plan.Condition]*lang.Condition
	overrides  map[*plan.Step]*lang.Block
	loop       *lang.Block
	slots      map[string][]*lang.Block
	// anchor takes the faults that lie in a built-in file: it is what the user wrote to bring that file in or change it.
	anchor lang.Range
	// partial is set if steps are missing: dropped as unrecognisable, or behind a use that did not resolve.
	partial bool
	// faulty is set if decoding gave an error in any of these blocks.
	faulty bool
}

// place is where a fault would be reported. Its range is zero in a compiled plan.
type place struct {
	lang.Range
	// unknown marks a value that is already reported or not yet given, of which no more is said.
	unknown bool
}

// site is a block as the rules see it.
type site struct {
	spec *lang.BlockSpec
	name string
	// block is nil in a compiled plan.
	block *lang.Block
}

func siteOf(kind lang.Kind, name string, block *lang.Block) site {
	return site{kind.Spec(), name, block}
}

func blockSite(b *lang.Block) site { return site{b.Spec, b.Name(), b} }

// innerSites returns the sites of the blocks of one kind in b, given their labels.
func innerSites(b *lang.Block, kind lang.Kind, labels []string) []site {
	sites := make([]site, len(labels))
	for i, label := range labels {
		sites[i] = siteOf(kind, label, nil)
	}
	i := 0
	for inner := range b.All(kind) {
		sites[i].block = inner
		i++
	}
	return sites
}

func (s site) String() string { return s.spec.Title(s.name) }

func (s site) header() place {
	if s.block == nil {
		return place{}
	}
	return place{Range: s.block.Range}
}

func (s site) value(attr string) *lang.Value { return s.block.Written(attr) }

func (s site) has(attr string) bool { return s.value(attr) != nil }

// at places an attribute's value, or the block if it was not written.
func (s site) at(attr string) place { return s.place(s.value(attr)) }

// item places the i-th item of a list attribute.
func (s site) item(attr string, i int) place { return s.place(itemOf(s.value(attr), i)) }

func (s site) place(v *lang.Value) place {
	if v == nil {
		return s.header()
	}
	return place{v.Range, v.Unknown}
}

func itemOf(v *lang.Value, i int) *lang.Value {
	if items := v.List(); i < len(items) {
		return items[i]
	}
	return v
}

// entries indexes a map attribute by key.
func (s site) entries(attr string) map[string]*lang.Value {
	if !s.has(attr) {
		return nil
	}
	entries := map[string]*lang.Value{}
	for _, entry := range s.value(attr).Items {
		entries[entry.Key.String()] = entry
	}
	return entries
}

func (s site) key(entry *lang.Value) place {
	if entry == nil {
		return s.header()
	}
	return s.place(entry.Key)
}

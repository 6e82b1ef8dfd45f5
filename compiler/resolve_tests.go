package compiler

import (
	"maps"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/compiler/script"
	"bclaw/lang"
)

// stage is what tests run on: a loop, or a protocol with stand-ins for a loop's parts.
type stage struct {
	*subject
	target *Target
	parts  map[string]script.Part
}

// resolveTests checks each test against its protocol or loop.
func (r *resolver) resolveTests(loops []*subject) {
	var stages map[*lang.Block]*stage
	for b := range r.program.Top.All(lang.Test) {
		if stages == nil {
			stages = map[*lang.Block]*stage{}
		}
		at := blockSite(b)
		r.label(at)
		r.text(at, "ends", b.Get("ends").String())
		r.count(at, "resumes", int64(b.Get("resumes").Int()))
		tested := r.tested(at)
		if tested == nil {
			continue
		}
		if stages[tested] == nil {
			stages[tested] = r.stage(tested, loops)
		}
		// The names in a protocol that is faulty, or waits for a variable, are in doubt.
		if on := stages[tested]; on.subject != nil && !on.partial && !on.faulty {
			r.tests = append(r.tests, &Test{
				Name: b.Name(), Range: b.Range, Target: on.target, Script: r.script(at, on), Route: r.route(at, on),
				Resumes: Written[int]{b.Get("resumes").Int(), at.at("resumes").Range},
				Ends:    Written[string]{b.Get("ends").String(), at.at("ends").Range},
			})
		}
	}
}

// tested finds the protocol or loop that a test is of, or returns nil.
func (r *resolver) tested(at site) *lang.Block {
	if at.has("protocol") && at.has("loop") {
		if !at.at("protocol").unknown {
			r.fault(lang.InvalidValue, at.at("loop"), "%s has both protocol and loop", at).Hintf("keep one: a loop brings its own protocol")
		}
		return nil
	}
	if at.has("protocol") {
		return r.find(lang.Protocol, at.value("protocol"))
	}
	if name := at.value("loop"); name != nil {
		loop := r.declared[lang.Loop][name.String()]
		if loop == nil {
			r.undeclared(lang.Loop, name.String(), at.at("loop"))
		}
		return loop
	}
	// The test's own file comes first, so that importing it does not change what it tests.
	for _, anywhere := range []bool{false, true} {
		for _, kind := range []lang.Kind{lang.Protocol, lang.Loop} {
			found := slices.DeleteFunc(slices.Collect(r.top.All(kind)), func(b *lang.Block) bool {
				return !anywhere && b.Range.Source != at.block.Range.Source
			})
			if len(found) == 1 {
				return found[0]
			} else if len(found) > 1 {
				r.fault(lang.MissingField, at.header(), "%s does not say which of %d %ss it tests", at, len(found), kind).Hintf("set protocol or loop")
				return nil
			}
		}
	}
	if !r.top.Partial && !at.block.Partial {
		r.fault(lang.MissingField, at.header(), "%s has nothing to test", at).Hintf("name a built-in protocol, or import the file that declares yours")
	}
	return nil
}

func (r *resolver) stage(b *lang.Block, loops []*subject) *stage {
	on := &stage{target: &Target{Kind: b.Spec.Kind, Name: b.Name()}}
	switch {
	case b.Spec.Kind == lang.Loop:
		on.subject = loops[slices.IndexFunc(loops, func(s *subject) bool { return s.loop == b })]
		on.target.Plan = on.plan
	case r.measure(b).tooLarge:
		return on
	default:
		on.subject = r.alone(b)
		on.target.Plan = r.standIn(on.subject)
	}
	on.parts, on.target.Branches = script.Parts(on.target.Plan), on.branches()
	return on
}

// standIn makes a loop of a protocol, with the default policy and as few slots as its conditions allow.
func (r *resolver) standIn(s *subject) *plan.Plan {
	p := &plan.Plan{Loop: s.protocol.Name, Protocol: *s.protocol, Roles: map[string][]plan.Slot{}}
	p.Policy, _ = r.policy(lang.Loop.Spec().Attr("policy").Default)
	const most = 1000
	needed := map[string]int{}
	for _, t := range s.allTests {
		needed[t.Role] = min(max(needed[t.Role], t.N), most)
	}
	for role := range s.roles.all() {
		for i, n := 0, max(1, needed[role]); i < n; i++ {
			p.Roles[role] = append(p.Roles[role], plan.Slot{ID: slotID(role, i, n)})
		}
	}
	return p
}

// phase reports a name that is not that of a phase.
func (r *resolver) phase(on *stage, name string, at place) {
	st, found := r.findStep(on.subject, name, at)
	if found && st.Phase == nil {
		r.fault(lang.UnknownReference, at, "a test names phases, and %s is not one", st.site).Hintf("name the phases inside it")
	}
}

func (r *resolver) route(at site, on *stage) *Written[[]Written[string]] {
	if !at.has("route") {
		return nil
	}
	route := &Written[[]Written[string]]{Range: at.at("route").Range}
	for _, name := range at.value("route").List() {
		r.phase(on, name.String(), at.place(name))
		route.Value = append(route.Value, Written[string]{name.String(), name.Range})
	}
	return route
}

func (r *resolver) script(at site, on *stage) (lines []Line) {
	for _, entry := range at.value("script").List() {
		key := entry.Key.String()
		part, known := on.parts[key]
		if !known {
			if _, isStep := on.stepNamed[key]; isStep {
				r.phase(on, key, at.key(entry))
			} else if !on.roles.open && !on.commands.open {
				r.unknownPart(on, key, at.key(entry))
			}
			continue
		}
		st := on.stepNamed[part.Phase]
		if len(actionsOf(st)) != 1 || st.block.HasUnknown() && slices.ContainsFunc(steering, func(attr string) bool { return st.at(attr).unknown }) {
			continue
		}
		if len(entry.Items) == 0 {
			r.fault(lang.InvalidValue, at.place(entry), "%s: the script of %q is empty", at, key).Hintf("list its outcomes, or leave it out")
		}
		line := Line{Part: part, Range: entry.Range}
		for _, item := range entry.Items {
			line.Outcomes = append(line.Outcomes, Written[script.Outcome]{r.outcome(st, item), item.Range})
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *resolver) unknownPart(on *stage, key string, at place) {
	meant := r.faults.Spelling(key, maps.Keys(on.parts))
	for _, st := range on.allSteps {
		if _, isPhase := on.parts[st.Name]; meant == "" && isPhase && st.block.Name() == key {
			meant = st.Name
		}
	}
	r.fault(lang.UnknownReference, at, "%s has no phase, or part of one, named %q", on.target, key).
		Hintf(`write "PHASE", "PHASE/SLOT" or "PHASE/COMMAND"`).Suggest(meant)
}

func (r *resolver) outcome(st step, written *lang.Value) script.Outcome {
	outcome, fault := script.Parse(st.Phase, written.String())
	at := st.place(written)
	var words []string
	for _, word := range script.Words(st.Phase) {
		words = append(words, string(word))
	}
	switch {
	case fault == nil:
	case words == nil:
		r.fault(lang.InvalidValue, at, "%s has no outcome to script", st.site).Hintf("leave it out")
	case fault.Against != "":
		r.fault(lang.InvalidValue, at, "one outcome cannot be both %q and %q", fault.Against, fault.Word).Hintf("make an item of the list for each time")
	default:
		r.fault(lang.InvalidValue, at, "%s has no outcome %q", st.site, fault.Word).
			Hintf("it takes %s", lang.OneOf(words)).Suggest(r.faults.Spelling(fault.Word, slices.Values(words)))
	}
	return outcome
}

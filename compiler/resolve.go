package compiler

import (
	"maps"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// resolver binds the names of one program and hands each resolved part to the rules.
type resolver struct {
	*checker
	program  *lang.Program
	declared map[lang.Kind]map[string]*lang.Block
	used     map[*lang.Block]bool
	// usesInDoubt is set once a reference could not be followed: what it would have used is not known.
	usesInDoubt bool
	// judged holds the commands that some loop runs for their result.
	judged map[string]bool

	sizes map[*lang.Block]*size
	// measured lists the program's protocols, each after those that it uses.
	measured []*lang.Block
	// targets maps each use block that can be expanded to its protocol.
	targets  map[*lang.Block]*lang.Block
	lineages map[*lang.Block]*lineage
}

func newResolver(c *checker, program *lang.Program) *resolver {
	r := &resolver{
		checker: c, program: program,
		declared: map[lang.Kind]map[string]*lang.Block{}, used: map[*lang.Block]bool{}, judged: map[string]bool{},
		sizes: map[*lang.Block]*size{}, targets: map[*lang.Block]*lang.Block{}, lineages: map[*lang.Block]*lineage{},
	}
	for _, b := range program.Top.Blocks {
		if r.declared[b.Spec.Kind] == nil {
			r.declared[b.Spec.Kind] = map[string]*lang.Block{}
		}
		r.declared[b.Spec.Kind][b.Name()] = b
	}
	c.top = program.Top
	return r
}

// resolveAll checks every declaration, and returns the loops.
func (r *resolver) resolveAll() []*subject {
	top := r.program.Top
	var rollouts []rollout
	for _, b := range top.Blocks {
		switch b.Spec.Kind {
		case lang.Agent:
			r.checkAgent(blockSite(b), agentOf(b))
		case lang.Command:
			r.checkCommand(blockSite(b), commandOf(b))
		case lang.Memory:
			r.checkMemory(blockSite(b), b.Get("paths").Strings())
		case lang.Policy:
			r.lineage(b)
		case lang.Protocol:
			r.measure(b)
		case lang.Rollout:
			rollouts = append(rollouts, rollout{rolloutOf(b), blockSite(b)})
		case lang.Campaign:
			r.campaign(b)
		case lang.Variable:
			r.label(blockSite(b))
		default:
		}
	}
	r.checkRollouts(rollouts)

	var loops []*subject
	for b := range top.All(lang.Loop) {
		loops = append(loops, r.loop(b))
	}
	// Inner protocols go first, so that a fault is reported in the words of the one that holds it.
	for _, b := range r.measured {
		if !r.sizes[b].tooLarge && !b.Range.Source.IsBuiltin() {
			s := r.alone(b)
			r.protocols = append(r.protocols, s)
			r.checkProtocol(s, r.used[b])
		}
	}
	for _, loop := range loops {
		r.checkLoop(loop)
	}
	r.unguardedCommands()
	r.unusedDeclarations()
	// Last, since a test is no use of a declaration: the rules judge a plan the same with and without its tests.
	r.resolveTests(loops)
	return loops
}

// alone resolves a protocol outside any loop.
func (r *resolver) alone(protocol *lang.Block) *subject {
	x := r.newExpansion(nil)
	return newSubject(x.protocol(protocol, ""), nil, x.positions)
}

// find resolves a reference to a protocol or a policy, or returns nil. A
// declaration hides a built-in one from the user's files, but not from another built-in.
func (r *resolver) find(kind lang.Kind, name *lang.Value) *lang.Block {
	fromBuiltin := name.Range.Source != nil && name.Range.Source.IsBuiltin()
	if b := r.declared[kind][name.String()]; b != nil && !name.Unknown && !fromBuiltin {
		r.used[b] = true
		return b
	}
	if load := builtins()[kind][name.String()]; load != nil && !name.Unknown {
		return load()
	}
	r.usesInDoubt = true
	r.undeclared(kind, name.String(), place{name.Range, name.Unknown})
	return nil
}

// take returns a declaration that a loop uses, or nil. The rules report one that is missing.
func (r *resolver) take(kind lang.Kind, name string) *lang.Block {
	b := r.declared[kind][name]
	r.used[b] = true
	return b
}

func programOf(b *lang.Block) plan.Program {
	p := plan.Program{Argv: b.Get("argv").Strings(), Writable: b.Get("writable").Strings(), Sandbox: b.Get("sandbox").Bool()}
	for _, entry := range b.Get("env").List() {
		if p.Env == nil {
			p.Env = map[string]string{}
		}
		p.Env[entry.Key.String()] = entry.String()
	}
	return p
}

func agentOf(b *lang.Block) plan.Agent {
	return plan.Agent{
		Program: programOf(b),
		Harness: plan.Harness(b.Get("harness").String()),
		Model:   b.Get("model").String(),
		Args:    b.Get("args").Strings(),
	}
}

func commandOf(b *lang.Block) plan.Command {
	return plan.Command{
		Program:    programOf(b),
		Timeout:    plan.Duration(b.Get("timeout").Duration()),
		Report:     plan.ReportFormat(b.Get("report").String()),
		ReportFile: b.Get("report_file").String(),
		MinTests:   b.Get("min_tests").Int(),
		Protect:    b.Get("protect").Strings(),
	}
}

func rolloutOf(b *lang.Block) plan.Rollout {
	r := plan.Rollout{
		Name:                 b.Name(),
		Epoch:                b.Get("epoch").Int(),
		MinimumWriterVersion: b.Get("minimum_writer_version").Int(),
		MinimumReaderVersion: b.Get("minimum_reader_version").Int(),
	}
	for w := range b.All(lang.Writer) {
		r.Writers = append(r.Writers, plan.Writer{
			ID:        w.Name(),
			PublicKey: plan.PublicKey(w.Get("public_key").String()),
			Status:    plan.WriterStatus(w.Get("status").String()),
		})
	}
	return r
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

package compiler

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// These rules hold of a campaign's form by itself. Those that need its repository are the Inspector's.

// formValues holds every value to the schema. A form is never read back compiled, so the blocks are all there is to check.
func (c *checker) formValues(b *lang.Block) {
	at := blockSite(b)
	if b.Label != nil {
		c.label(at)
	}
	for _, attr := range b.Attrs {
		switch v, spec := attr.Value, b.Spec.Attr(attr.Name); spec.Type {
		case lang.String:
			c.text(at, attr.Name, v.String())
			if spec.Format == lang.Path {
				c.plainPath(at, at.place(v), v.String())
			}
		case lang.Strings:
			c.texts(at, attr.Name, v.Strings())
			c.noRepeats(at, attr)
		case lang.Int:
			c.count(at, attr.Name, int64(v.Number()))
		case lang.Number:
			c.amount(at, attr.Name, v.Number())
		case lang.Duration:
			c.amount(at, attr.Name, float64(v.Duration()))
		default:
			for _, entry := range v.List() {
				c.constrain(at, &lang.AttrSpec{Name: "each of " + attr.Name, Format: lang.Path}, at.key(entry), entry.Key.String())
				c.plainPath(at, at.key(entry), entry.Key.String())
			}
		}
	}
	for _, inner := range b.Blocks {
		c.formValues(inner)
	}
}

// plainPath refuses a second spelling of a path, which a list of denied ones would miss.
func (c *checker) plainPath(owner site, at place, name string) {
	plain := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	switch fault, _ := misformed(lang.Path, name); {
	case fault != "":
	case plain == ".":
		c.fault(lang.InvalidValue, at, "%s: %q names no file", owner, name)
	case plain != name:
		c.fault(lang.InvalidValue, at, "%s: the path %q is not in its plainest form", owner, name).Hintf("write %q", plain)
	}
}

func (c *checker) noRepeats(at site, attr lang.Attr) {
	seen := map[string]bool{}
	for _, item := range attr.Value.List() {
		if seen[item.String()] {
			c.fault(lang.DuplicateName, at.place(item), "%s: %s has %q twice", at, attr.Name, item).Hintf("remove one")
		}
		seen[item.String()] = true
	}
}

// endpoints keeps addresses out of a form, which is stored with every proposal and shown to every reviewer.
func (c *checker) endpoints(b *lang.Block) {
	at := blockSite(b)
	for _, attr := range b.Attrs {
		for _, v := range append([]*lang.Value{attr.Value}, attr.Value.List()...) {
			if slices.ContainsFunc(strings.FieldsFunc(v.String(), endsAddress), isEndpoint) {
				c.fault(lang.SecretInPlan, at.place(v), "%s: %s holds an endpoint, which a campaign's form may not", at, attr.Name).
					Hintf("keep it in the environment, which the generator and the adapter inherit")
			}
		}
	}
	for _, inner := range b.Blocks {
		c.endpoints(inner)
	}
}

func endsAddress(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=,;@"'()`, r) }

// isEndpoint knows a URL, and a port after an IP address or localhost. Any other NAME:N may be a file and a line.
func isEndpoint(word string) bool {
	if scheme, rest, found := strings.Cut(word, "://"); found && scheme != "" && rest != "" {
		return true
	}
	word, _, _ = strings.Cut(strings.TrimRight(word, "."), "/")
	_, err := netip.ParseAddrPort(strings.Replace(word, "localhost:", "127.0.0.1:", 1))
	return err == nil
}

func (c *checker) fitGenerator(f *form, agent site) {
	if f.Generator.Harness == plan.HarnessExternal {
		c.fault(lang.InvalidValue, blockSite(f.block).at("generator"), "%s is external, and cannot be a generator", agent).
			Hintf("name an agent that bclaw starts itself, and so can keep from the held-out tasks")
	}
	if !f.Generator.Sandbox && f.Safety.Writes == plan.WritesConfined {
		c.fault(lang.InvalidValue, agent.at("sandbox"), "%s has no sandbox, but campaign %q says that writes are confined", agent, f.Name).
			Hintf("remove sandbox = false")
	}
}

func (c *checker) checkForm(f *form) {
	c.catalogue(f)
	c.selection(f)
	if code := f.Ceilings.Currency; len(code) != 3 || strings.ContainsFunc(code, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		c.fault(lang.InvalidValue, f.part(lang.Ceilings).at("currency"), "ceilings: currency cannot be %q", code).Hintf(`it is three capital letters, such as "USD"`)
	}
	at := f.part(lang.Authority)
	for _, attr := range []string{"gates", "always"} {
		for _, word := range at.spec.Attr(attr).Choices {
			if !slices.Contains(at.value(attr).Strings(), word) {
				c.fault(lang.MissingField, at.at(attr), "authority: %s lacks %q", attr, word).Hintf("add it: no form can give it up")
			}
		}
	}
}

// catalogue requires one state for every capability, so that none is left to the environment.
func (c *checker) catalogue(f *form) {
	at := f.part(lang.Capabilities)
	ids, stated, before := at.block.Get("catalogue").Strings(), map[string]bool{}, c.errors
	for _, attr := range []string{"enabled", "disabled", "mutable"} {
		last := -1
		for _, item := range at.value(attr).List() {
			id := item.String()
			switch index := slices.Index(ids, id); {
			case index < 0:
				c.fault(lang.UnknownReference, at.place(item), "the catalogue has no capability %q", id).
					Hintf("declare your own with catalogue = […]").Suggest(c.faults.Spelling(id, slices.Values(ids)))
			case attr == "mutable":
			case stated[id]:
				c.fault(lang.DuplicateName, at.place(item), "the capability %q is both enabled and disabled", id).Hintf("remove one")
			case index < last:
				c.fault(lang.InvalidValue, at.place(item), "the capability %q is out of order", id).Hintf("the catalogue has it before %q", ids[last])
			default:
				stated[id], last = true, index
			}
		}
	}
	var missing []string
	for _, id := range ids {
		if !stated[id] {
			missing = append(missing, strconv.Quote(id))
		}
	}
	if missing != nil && c.errors == before {
		c.fault(lang.MissingField, at.at("enabled"), "capabilities gives no state for %s", strings.Join(missing, ", ")).
			Hintf("list each in enabled or disabled; a harness with no switches has catalogue = []")
	}
}

func (c *checker) selection(f *form) {
	at, rule := f.part(lang.Selection), f.Selection
	for _, attr := range []string{"screen", "alpha", "alpha_budget"} {
		if level := at.value(attr); level.Number() > 0.5 {
			c.fault(lang.InvalidValue, at.at(attr), "selection: %s must be at most 0.5, not %s", attr, level).Hintf("it is a probability: 0.025 is 2.5%%")
		}
	}
	if rule.MinGain >= 1 {
		c.fault(lang.InvalidValue, at.at("min_gain"), "selection: min_gain must be below 1").Hintf("it is a share: 0.05 is five points of pass rate, or 5%% saved")
	}
	isRatio := rule.Metric != plan.MetricPassRate
	if want := map[bool]plan.Stance{false: "higher", true: "lower"}[isRatio]; rule.Direction != want {
		c.fault(lang.InvalidValue, at.at("direction"), "selection: %s cannot be better when it is %s", rule.Metric, rule.Direction).Hintf("write %q", want)
	}
	guardsPasses, testsRatio := false, isRatio
	for b := range at.block.All(lang.Guard) {
		switch guard, metric := blockSite(b), plan.Metric(b.Name()); metric {
		case rule.Metric:
			c.fault(lang.InvalidValue, guard.header(), "%s is on the metric that is to improve", guard).Hintf("remove it")
		case plan.MetricPassRate:
			if guardsPasses = true; b.Get("margin").Number() >= 1 {
				c.fault(lang.InvalidValue, guard.at("margin"), "%s: margin must be below 1", guard).Hintf("it is a share: 0.1 is ten points of pass rate")
			}
		default:
			testsRatio = true
		}
	}
	if isRatio && !guardsPasses {
		c.fault(lang.MissingField, at.at("metric"), "selection has no guard on the pass rate, and to give up at once would save the most").
			Hintf(`add guard "pass_rate" { margin = … }`)
	}
	switch {
	case testsRatio && !at.has("clip"):
		c.fault(lang.MissingField, at.header(), "selection has no clip").Hintf("set it to the largest ratio that one task counts for, such as 4")
	case at.has("clip") && rule.Clip <= 1:
		c.fault(lang.InvalidValue, at.at("clip"), "selection: clip must be above 1").Hintf("with 4, a task counts as at most four times better or worse")
	}
}

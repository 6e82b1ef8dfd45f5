package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
)

// Capability is a switch that an adapter reads from its environment.
type Capability struct {
	ID      string `json:"id"`
	Enabled bool   `json:"enabled"`
}

// Capabilities is a whole catalogue, in its fixed order.
type Capabilities []Capability

// DefaultCapabilities returns Cairnkeep's eight, all on.
func DefaultCapabilities() (all Capabilities) {
	for id := range strings.FieldsSeq("memory.write memory.search notes.distill wiki graph security.audit route.check context.explore") {
		all = append(all, Capability{id, true})
	}
	return all
}

// Without returns a copy with one switched off, and whether the catalogue has it.
func (c Capabilities) Without(id string) (Capabilities, bool) {
	c = slices.Clone(c)
	at := slices.IndexFunc(c, func(one Capability) bool { return one.ID == id })
	if at >= 0 {
		c[at].Enabled = false
	}
	return c, at >= 0
}

// Standard returns Cairnkeep's eight, which are all that a report can list. One that c lacks is on, as an adapter would take it.
func (c Capabilities) Standard() Capabilities {
	all := DefaultCapabilities()
	for i := range all {
		all[i].Enabled = !slices.Contains(c, Capability{all[i].ID, false})
	}
	return all
}

// Digest is of JSON in a fixed key order, which is not the canonical one.
func (c Capabilities) Digest() plan.Digest {
	rows, _ := json.Marshal(c) // cannot fail on identifiers
	return plan.Sum([]byte(`{"schema_version":1,"contract_enabled":true,"capabilities":` + string(rows) + `,"logging":{"callbacks":false}}`))
}

const (
	// CapabilityPrefix starts the name of every switch in an environment.
	CapabilityPrefix = "CAIRN_CAPABILITY_"
	// catalogueVariable lists the ids, which their variables' names do not give back.
	catalogueVariable = "BCLAW_CAPABILITIES"
)

func variable(id string) string {
	return CapabilityPrefix + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_", ":", "_").Replace(id))
}

// Environ returns the variables that set the switches.
func (c Capabilities) Environ() []string {
	env, ids := []string{CapabilityPrefix + "CONTRACT=1"}, []string(nil)
	for _, one := range c {
		state := "=0"
		if one.Enabled {
			state = "=1"
		}
		env, ids = append(env, variable(one.ID)+state), append(ids, one.ID)
	}
	// A space tells an empty catalogue from an unset variable.
	return append(env, catalogueVariable+"="+cmp.Or(strings.Join(ids, " "), " "))
}

// CapabilitiesIn reads the switches that an adapter was started with.
func CapabilitiesIn(getenv func(string) string) Capabilities {
	all := DefaultCapabilities()
	if listed := getenv(catalogueVariable); listed != "" {
		ids := strings.Fields(listed)
		all = make(Capabilities, len(ids))
		for i, id := range ids {
			all[i].ID = id
		}
	}
	for i := range all {
		all[i].Enabled = getenv(variable(all[i].ID)) != "0"
	}
	return all
}

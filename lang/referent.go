package lang

// Referent says what a name stands for, so that a rule can check it, and an editor offer it and find it.
type Referent string

// The referents. Those that are top-level blocks are spelled as their Kind.
const (
	ToAgent    = Referent(Agent)
	ToCommand  = Referent(Command)
	ToProtocol = Referent(Protocol)
	ToPolicy   = Referent(Policy)
	ToLoop     = Referent(Loop)
	ToVariable = Referent(Variable)
	ToMemory   = Referent(Memory)

	ToFile Referent = "file"
	// ToSymbol is var.NAME or local.NAME.
	ToSymbol Referent = "symbol"

	// The rest belong to one protocol. Those that are steps are spelled for a message, after "a".
	ToRole        Referent = "role"
	ToRun         Referent = "command that a phase runs"
	ToType        Referent = "type of artifact"
	ToPhase       Referent = "phase"
	ToAskPhase    Referent = "phase with ask"
	ToRolePhase   Referent = "phase with a role"
	ToCycle       Referent = "cycle or an each"
	ToOverridable Referent = "phase or a cycle"
)

// attrReferents goes by an attribute's name, which means the same in every block. A map also has keys.
var attrReferents = map[string]struct{ key, value Referent }{
	"imports":       {value: ToFile},
	"agent":         {value: ToAgent},
	"run":           {value: ToCommand},
	"commands":      {key: ToRun, value: ToCommand},
	"protocol":      {value: ToProtocol},
	"loop":          {value: ToLoop},
	"script":        {key: ToPhase},
	"route":         {value: ToPhase},
	"policy":        {value: ToPolicy},
	"shadow_policy": {value: ToPolicy},
	"extends":       {value: ToPolicy},
	"context":       {value: ToMemory},
	"role":          {value: ToRole},
	"produces":      {value: ToType},
	"addresses":     {value: ToType},
}

var labelReferents = map[Kind]Referent{Slot: ToRole, Override: ToOverridable}

var paramReferents = map[string]Referent{
	ParamCommand: ToRun, ParamRole: ToRole, ParamType: ToType, ParamPhase: ToPhase,
	ParamAskPhase: ToAskPhase, ParamRolePhase: ToRolePhase, ParamCycle: ToCycle,
}

// ParamRefers says what the argument for a predicate's parameter names, if anything.
func ParamRefers(param string) Referent { return paramReferents[param] }

package lang

import (
	"slices"

	"bclaw/compiler/plan"
)

var (
	nameLabel = &AttrSpec{Name: "name", Type: String, Required: true, Format: Name}
	stepKinds = []Kind{Phase, Cycle, Each, Use}

	whenAttr = &AttrSpec{Name: "when", Type: ConditionType, Doc: "The step is skipped unless this holds."}

	phaseAttrs = []*AttrSpec{
		{Name: "role", Type: String, Format: Name, Doc: "The role whose slots each take a turn."},
		{Name: "run", Type: Strings, Format: Name, Min: 1, Doc: "The commands that the engine runs."},
		{Name: "ask", Type: String, Format: Prose, Doc: "A question for a person."},
		{Name: "emit", Type: String, Choices: spell(plan.EmitGoal, plan.EmitDiff, plan.EmitLatest), Doc: "What the engine turns into an artifact."},
		{Name: "produces", Type: String, Format: Name, Doc: "The type of the phase's artifacts."},
		{Name: "gate", Type: ConditionType, Doc: "Must hold before the loop goes on."},
		whenAttr,
		{Name: "writes", Type: Bool, Default: boolean(false), Doc: "Keep the changes that a role or run phase makes."},
		{Name: "prompt", Type: String, RoleOnly: true, Doc: "The instructions for the turn."},
		{Name: "edits_protected", Type: Bool, RoleOnly: true, Default: boolean(false), Doc: "The turn may change protected files."},
		{Name: "context", Type: Strings, Format: Category, RoleOnly: true, Default: list(text("*")), Doc: "The memory categories in the brief."},
		{Name: "addresses", Type: String, Format: Name, RoleOnly: true, Doc: "A type of artifact that each new artifact must cite."},
		{Name: "advance_when", Type: String, RoleOnly: true, Choices: spell(plan.AdvanceAll, plan.AdvanceAny), Default: text("all"), Doc: "How many slots must settle."},
		{Name: "attempts", Type: Int, Min: 1, RoleOnly: true, Default: number(3), Doc: "Launches for each slot; 1 by default with external effects."},
		{Name: "timeout", Type: Duration, RoleOnly: true, Default: text("30m"), Doc: "The time allowed for one launch."},
		{Name: "effects", Type: String, RoleOnly: true, Choices: spell(plan.EffectsNone, plan.EffectsIdempotent, plan.EffectsFenced, plan.EffectsExternal), Default: text("none"), Doc: "What a turn does outside its worktree."},
	}

	cycleAttrs = []*AttrSpec{
		{Name: "max_iterations", Type: Int, Required: true, Min: 1, Max: 1000, Fault: UnboundedCycle, Doc: "The most iterations, from 1 to 1,000."},
		{Name: "exit_when", Type: ConditionType, Required: true, Doc: "Ends the cycle; tested after each of its steps."},
		{Name: "on_exhausted", Type: String, Choices: spell(plan.ExhaustedBlock, plan.ExhaustedContinue), Default: text("block"), Doc: "What follows if exit_when never holds."},
		{Name: "stall_after", Type: Int, Default: number(2), Doc: "Iterations in a row with no new tree that exhaust the cycle; 0 is off."},
		whenAttr,
	}

	endingAttrs = []*AttrSpec{
		{Name: "complete_when", Type: ConditionType, Doc: "Must hold at the end for the loop to complete."},
		{Name: "stop_when", Type: ConditionType, Doc: "Goes to the end; tested after each phase."},
	}

	programAttrs = []*AttrSpec{
		{Name: "env", Type: StringMap, Doc: "Variables added to the environment."},
		{Name: "writable", Type: Strings, Format: Name, Doc: "Paths outside the worktree that it may write."},
		{Name: "sandbox", Type: Bool, Default: boolean(true), Doc: "Confine its writes."},
	}
)

// overridable holds the attributes of phases and cycles, none of them required.
func overridable() []*AttrSpec {
	var attrs []*AttrSpec
	for _, attr := range slices.Concat(phaseAttrs, cycleAttrs) {
		if !slices.ContainsFunc(attrs, func(a *AttrSpec) bool { return a.Name == attr.Name }) {
			optional := *attr
			optional.Required, optional.Default = false, nil
			attrs = append(attrs, &optional)
		}
	}
	return attrs
}

// Schema declares every block and attribute of the language. Its choices are the compiled plan's own constants.
var Schema = slices.Concat(loopSchema, campaignSchema)

var loopSchema = []*BlockSpec{
	{
		Kind: File, Doc: "A plan, or a part of one.",
		Attrs:  []*AttrSpec{{Name: "imports", Type: Strings, Doc: "Files or folders to load, relative to this file."}},
		Blocks: []Kind{Variable, Locals, Protocol, Agent, Command, Loop, Memory, Policy, Rollout, Test, Campaign},
	},
	{
		Kind: Protocol, Label: nameLabel, Blocks: stepKinds, Doc: "A kind of loop: steps, in order.",
		Attrs: append([]*AttrSpec{
			{Name: "description", Type: String, Doc: "What the protocol is for."},
			{Name: "unverified", Type: String, Format: Prose, Doc: "The reason why changes may be delivered without evidence."},
		}, endingAttrs...),
	},
	{Kind: Phase, Label: nameLabel, Repeats: true, Attrs: phaseAttrs, Doc: "One step, with exactly one of role, run, ask and emit."},
	{Kind: Cycle, Label: nameLabel, Repeats: true, Attrs: cycleAttrs, Blocks: stepKinds, Doc: "Steps repeated a bounded number of times."},
	{
		Kind: Each, Label: nameLabel, Repeats: true, Blocks: stepKinds, Doc: "Steps run once for each item.",
		Attrs: []*AttrSpec{{Name: "items", Type: Strings, Required: true, Max: 1000, Doc: "At most 1,000 items."}, whenAttr},
	},
	{
		Kind: Use, Label: nameLabel, Repeats: true, Doc: "Another protocol inlined, with its steps named NAME.step.",
		Attrs: []*AttrSpec{{Name: "protocol", Type: String, Format: Name, Required: true, Doc: "The protocol to inline."}, whenAttr},
	},
	{
		Kind: Agent, Label: nameLabel, Doc: "A program that takes turns.",
		Attrs: append([]*AttrSpec{
			{Name: "harness", Type: String, Required: true, Choices: spell(plan.HarnessClaude, plan.HarnessCodex, plan.HarnessGemini, plan.HarnessOpenCode, plan.HarnessCommand, plan.HarnessExternal), Doc: "How it is started and its output read."},
			{Name: "argv", Type: Strings, Min: 1, Doc: "The program and its arguments; the command harness requires it."},
			{Name: "model", Type: String, Doc: "Passed to the agent as it is."},
			{Name: "args", Type: Strings, Doc: "More arguments for the agent."},
		}, programAttrs...),
	},
	{
		Kind: Command, Label: nameLabel, Doc: "A program that the engine runs on a sealed tree.",
		Attrs: append([]*AttrSpec{
			{Name: "argv", Type: Strings, Required: true, Min: 1, Doc: "The program and its arguments; never given to a shell."},
			{Name: "timeout", Type: Duration, Default: text("10m"), Doc: "The time allowed for one run."},
			{Name: "report", Type: String, Choices: spell(plan.ReportGoTest, plan.ReportJUnit, plan.ReportTAP), Doc: "The format in which it lists its tests."},
			{Name: "report_file", Type: String, Format: Path, Doc: "Where a junit report is written."},
			{Name: "min_tests", Type: Int, Default: number(1), Doc: "The fewest passes that a report may hold."},
			{Name: "protect", Type: Strings, Format: Glob, Doc: "Files whose change has the command refused."},
		}, programAttrs...),
	},
	{
		Kind: Loop, Label: nameLabel, Blocks: []Kind{Slot, Override, Budget, Workspace}, Doc: "A protocol bound to a goal, agents and commands.",
		Attrs: append([]*AttrSpec{
			{Name: "protocol", Type: String, Format: Name, Required: true, Doc: "The protocol to run."},
			{Name: "goal", Type: String, Format: Prose, Doc: "What the loop is to achieve; --goal replaces it."},
			{Name: "policy", Type: String, Format: Name, Default: text("gate-policy-v1"), Doc: "Decides which evidence opens which gate."},
			{Name: "shadow_policy", Type: String, Format: Name, Doc: "A policy whose decisions are only recorded."},
			{Name: "commands", Type: ListMap, Format: Name, Min: 1, Doc: "The commands behind each name that the protocol runs."},
		}, endingAttrs...),
	},
	{
		Kind: Slot, Label: nameLabel, Repeats: true, Doc: "One seat of the named role.",
		Attrs: []*AttrSpec{
			{Name: "agent", Type: String, Format: Name, Required: true, Doc: "The agent that takes its turns."},
			{Name: "prompt", Type: String, Doc: "Added to the prompt of each phase."},
			{Name: "scope", Type: Strings, Format: Glob, Min: 1, Doc: "The files that it may change."},
		},
	},
	{Kind: Override, Label: nameLabel, Attrs: overridable(), Doc: "Sets attributes of the named phase or cycle."},
	{
		Kind: Budget, Doc: "Totals for the whole loop.",
		Attrs: []*AttrSpec{
			{Name: "turns", Type: Int, Min: 1, Doc: "Launches of agents."},
			{Name: "wall", Type: Duration, Doc: "Running time, without pauses."},
			{Name: "tokens", Type: Int, Min: 1, Doc: "Tokens that the agents report."},
			{Name: "cost_usd", Type: Number, Doc: "Cost that the agents report, in US dollars."},
		},
	},
	{
		Kind: Workspace, Doc: "Where the loop starts, and how a worktree is made ready.",
		Attrs: []*AttrSpec{
			{Name: "from", Type: String, Format: Revision, Default: text("HEAD"), Doc: `A revision, "index" or "working-tree".`},
			{Name: "diff_base", Type: String, Format: Revision, Doc: "What a diff starts from; by default the merge base with the default branch."},
			{Name: "dir", Type: String, Format: Path, Doc: "The folder in which agents and commands start."},
			{Name: "copy", Type: Strings, Format: Path, Doc: "Ignored files to bring along."},
			{Name: "setup", Type: Lists, Min: 1, Doc: "Programs to run in each new worktree."},
			{Name: "setup_inputs", Type: Strings, Format: Glob, Doc: "Files whose change runs the setup again."},
		},
	},
	{
		Kind: Memory, Label: &AttrSpec{Name: "category", Type: String, Required: true, Format: Category}, Doc: "A category of project memory.",
		Attrs: []*AttrSpec{{Name: "paths", Type: Strings, Format: Glob, Doc: "Its files; by default those named after it in .bclaw/memory."}},
	},
	{
		Kind: Policy, Label: nameLabel, Blocks: []Kind{Grant}, Doc: "Which evidence may open which gate.",
		Attrs: []*AttrSpec{
			{Name: "extends", Type: String, Format: Name, Doc: "A policy whose grants and max_age this one inherits."},
			{Name: "max_age", Type: Duration, Doc: "The age at which evidence stops counting."},
		},
	},
	{
		Kind: Grant, Repeats: true, Doc: "Gives a right to evidence that matches every attribute.",
		Label: &AttrSpec{Name: "right", Type: String, Required: true, Choices: spell(
			plan.RightClaim, plan.RightWrite, plan.RightArtifact, plan.RightCommandGreen, plan.RightReviewerGreen, plan.RightApproved,
		)},
		Attrs: []*AttrSpec{
			{Name: "channel", Type: String, Required: true, Choices: spell(plan.ChannelCompleteTurn, plan.ChannelVerifyCommand, plan.ChannelOperatorInput, plan.ChannelSystemHook, plan.ChannelAddArtifact), Doc: "How the evidence reached the engine."},
			{Name: "producer", Type: String, Required: true, Choices: spell(plan.ProducerSlot, plan.ProducerEngine, plan.ProducerOperator), Doc: "Who made it."},
			{Name: "attestation", Type: String, Required: true, Choices: spell(plan.AttestClaim, plan.AttestObservation, plan.AttestVerification, plan.AttestApproval), Doc: "What is stated about it."},
			{Name: "issuer", Type: String, Required: true, Choices: spell(plan.IssuerArtifactCommit, plan.IssuerReviewSlot, plan.IssuerVerifyCommand, plan.IssuerOperator), Doc: "Who states that."},
			{Name: "subject", Type: Strings, Doc: "The fields to which it must be bound.", Choices: spell(
				plan.SubjectLoop, plan.SubjectArtifact, plan.SubjectPhase, plan.SubjectIteration, plan.SubjectTree,
				plan.SubjectSlot, plan.SubjectTurn, plan.SubjectAssignment, plan.SubjectClaim, plan.SubjectRun,
				plan.SubjectEpoch, plan.SubjectNonce, plan.SubjectContract, plan.SubjectWorkspace, plan.SubjectCommandDigest,
			)},
		},
	},
	{
		Kind: Rollout, Label: nameLabel, Blocks: []Kind{Writer}, Doc: "The devices that may write a store.",
		Attrs: []*AttrSpec{
			{Name: "epoch", Type: Int, Required: true, Min: 1, Fault: InvalidRollout, Doc: "Its place in the chain of memberships, from 1."},
			{Name: "minimum_writer_version", Type: Int, Min: 1, Default: number(1), Fault: InvalidRollout, Doc: "The oldest version that may write."},
			{Name: "minimum_reader_version", Type: Int, Min: 1, Default: number(1), Fault: InvalidRollout, Doc: "The oldest version that may read."},
		},
	},
	{
		Kind: Writer, Label: nameLabel, Doc: "One device.",
		Attrs: []*AttrSpec{
			{Name: "public_key", Type: String, Required: true, Doc: `"ed25519:" and then the key in base64.`},
			{Name: "status", Type: String, Choices: spell(plan.WriterActive, plan.WriterRevoked), Default: text("active"), Doc: "Whether it may still write."},
		},
	},
	{
		Kind: Test, Label: nameLabel, Doc: "One scripted run of a protocol or a loop, for bclaw test.",
		Attrs: []*AttrSpec{
			{Name: "protocol", Type: String, Format: Name, Doc: "The protocol to test; by default the only one."},
			{Name: "loop", Type: String, Format: Name, Doc: "A loop to test instead, with its slots, overrides, policy and budget."},
			{Name: "script", Type: ListMap, Format: Name, Min: 1, Doc: "By PHASE, PHASE/SLOT or PHASE/COMMAND, its outcome each time. A phase that is left out goes well."},
			{Name: "resumes", Type: Int, Default: number(0), Doc: "How many pauses a person resumes, apart from questions."},
			{Name: "route", Type: Strings, Format: Name, Doc: "The phases that must run, in order."},
			{Name: "ends", Type: String, Default: text("completed"), Doc: "The status that the loop must stop with, and maybe the reason.", Choices: []string{
				"completed", "blocked", "blocked/max_iterations", "blocked/stalled", "blocked/incomplete", "blocked/rejected", "blocked/budget",
				"paused", "paused/gate_shut", "paused/attempts_exhausted", "paused/external_effects",
			}},
		},
	},
	{
		Kind: Variable, Label: nameLabel, Doc: "An input: set with --var, read as var.NAME.",
		Attrs: []*AttrSpec{
			{Name: "type", Type: Expression, Doc: "Such as string, number or list(string)."},
			{Name: "default", Type: Expression, Doc: "Its value when --var gives none."},
			{Name: "description", Type: String, Doc: "What it is for."},
		},
	},
	{Kind: Locals, Repeats: true, Doc: "Named expressions, read as local.NAME."},
}

func needs(param string) *AttrSpec {
	return &AttrSpec{Name: param, Type: String, Format: Name, Required: true}
}

func takes(param string) *AttrSpec { return &AttrSpec{Name: param, Type: String, Format: Name} }

var countParam = &AttrSpec{Name: ParamCount, Type: Int, Min: 1, Required: true}

// Predicates declares every test that a condition can call.
var Predicates = []*PredicateSpec{
	{string(plan.CommandGreen), "The command's latest run was on the current tree, and passed.", []*AttrSpec{needs(ParamCommand)}},
	{string(plan.CommandRed), "The command's latest run was on the current tree, and really failed.", []*AttrSpec{needs(ParamCommand)}},
	{string(plan.ReviewerGreen), "Every slot of the role, or n of them, accepted the current tree.", []*AttrSpec{needs(ParamRole), {Name: ParamCount, Type: Int, Min: 1}}},
	{string(plan.Approved), "A person approved that phase on the current tree.", []*AttrSpec{needs(ParamAskPhase)}},
	{string(plan.TreeChanged), "The tree differs from the one that the loop or the item started with.", nil},
	{string(plan.ArtifactProduced), "An eligible artifact of the type exists.", []*AttrSpec{needs(ParamType), takes(ParamPhase)}},
	{string(plan.MinArtifacts), "At least n eligible artifacts of the type exist.", []*AttrSpec{needs(ParamType), countParam, {Name: ParamWindow, Type: String, Choices: []string{"loop"}}}},
	{string(plan.NoNewArtifacts), "In this iteration, not the first, no slot returned a new artifact of the type.", []*AttrSpec{needs(ParamType)}},
	{string(plan.CriticSignal), "A settled result set signal.", []*AttrSpec{takes(ParamRolePhase)}},
	{string(plan.MinIterations), "The cycle or each has begun its n-th iteration.", []*AttrSpec{needs(ParamCycle), countParam}},
	{string(plan.PhaseReached), "The phase has run.", []*AttrSpec{needs(ParamPhase)}},
}

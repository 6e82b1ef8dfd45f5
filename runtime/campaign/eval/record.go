package eval

import (
	"fmt"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// A record is an observation as a report gives it.
type record struct {
	Row
	Version        int               `json:"schema_version"`
	Index          int               `json:"schedule_index"`
	Disabled       *string           `json:"disabled_capability"`
	ArmOrder       int               `json:"arm_order"`
	State          string            `json:"state"`
	Terminal       Terminal          `json:"terminal_state"`
	Process        Process           `json:"process"`
	Verifier       verifierRecord    `json:"verifier"`
	Verdict        Verdict           `json:"pass_state"`
	Expected       wire.Capabilities `json:"expected_capabilities"`
	Observed       wire.Capabilities `json:"observed_capabilities"`
	ExpectedDigest string            `json:"expected_capability_digest"`
	ObservedDigest *string           `json:"observed_capability_digest"`
	Capability     CapabilityStatus  `json:"capability_status"`
	DigestsMatch   *bool             `json:"capability_digest_match"`
	Cell           string            `json:"four_cell_id"`
	Notes          notesRecord       `json:"notes"`
	Result         *wire.Result      `json:"result"`
	Missing        []Reason          `json:"missing_reasons"`
}

type verifierRecord struct {
	State  string  `json:"state"`
	Reason *Reason `json:"reason"`
}

type notesRecord struct {
	Distiller       *string      `json:"distiller_id"`
	DistillerDigest *string      `json:"distiller_config_digest"`
	Trajectory      *string      `json:"trajectory_ref"`
	Outcome         NotesOutcome `json:"distillation_outcome"`
	Reason          Reason       `json:"eligibility_reason"`
	Digest          *string      `json:"note_snapshot_digest"`
	Manifest        []NoteFile   `json:"note_snapshot_manifest"`
	Exposed         bool         `json:"notes_exposed"`
}

func (r *run) record(o *Observation) record {
	s := r.slots[o.Index]
	capabilities := r.exp.Arms[s.arm].Capabilities
	one := record{
		Row: o.Row, Version: wire.Version, Index: o.Index, Disabled: r.exp.disabled(s.arm), ArmOrder: s.arm, State: "terminal",
		Terminal: o.Terminal, Process: o.Process, Verifier: verifierOf(o), Verdict: o.Verdict,
		// An adapter reports only a digest. Whether these were observed is for the status to say.
		Expected: capabilities.Standard(), Observed: capabilities.Standard(), ExpectedDigest: capabilities.Digest().Hex(), Capability: o.Capability,
		Cell: fmt.Sprintf("r%d-%s", o.Repetition, o.Task), Notes: notesOf(o), Result: o.Result,
	}
	if o.Capability == Valid || o.Capability == Mismatch {
		one.ObservedDigest, one.DigestsMatch = &o.Result.CapabilityDigest, new(o.Capability == Valid)
	}
	if o.Capability == Unavailable || o.Capability == Mismatch {
		one.Missing = append(one.Missing, o.ineligible())
	}
	if o.Verdict == Unknown && !slices.Contains(one.Missing, o.Reason) {
		one.Missing = append(one.Missing, o.Reason)
	}
	if outcome := o.Notes.Outcome; o.Pass == wire.Run1 && outcome != notesKept && outcome != notesUnused {
		one.Missing = append(one.Missing, "notes_"+Reason(outcome))
	}
	return one
}

// ineligible says why an observation is not Eligible.
func (o Observation) ineligible() Reason {
	if o.Capability == Valid {
		return CandidateMismatch
	}
	return "capability_" + Reason(o.Capability)
}

func verifierOf(o *Observation) verifierRecord {
	switch {
	case o.Verdict == Passed:
		return verifierRecord{State: "completed"}
	case o.Verified && o.Verdict == Failed:
		return verifierRecord{"completed", &o.Reason}
	case o.Verified:
		return verifierRecord{"error", &o.Reason}
	case slices.Contains([]Reason{PreparationFailed, VerifierChanged, CandidateMismatch, CapabilityMismatch, WorkspaceError}, o.Reason):
		return verifierRecord{"not_run", &o.Reason}
	}
	return verifierRecord{"not_run", new(Reason("adapter_not_completed"))}
}

// copier stands where Cairnkeep names the program that writes notes: ours are the adapter's own, copied.
const copier = "bclaw-notes-copy-v1"

func notesOf(o *Observation) notesRecord {
	n := notesRecord{Outcome: o.Notes.Outcome, Manifest: o.Notes.Files}
	switch n.Outcome {
	case notesUnused:
		n.Reason = "single_pass"
		return n
	case notesSkipped:
		n.Reason = "trajectory_unavailable"
		return n
	case notesNone:
		n.Reason = "no_distilled_notes"
	case notesFailed:
		n.Reason = "distillation_failed"
	case notesKept:
		n.Reason, n.Digest, n.Exposed = "same_task_snapshot", new(plan.DigestOf(n.Manifest).Hex()), o.Pass == wire.Run2
	}
	n.Distiller, n.DistillerDigest = new(copier), new(plan.Sum([]byte(copier)).Hex())
	return n
}

package control

import (
	"time"

	"bclaw/compiler/plan"
)

// Event is one line of a campaign's journal. Each kind sets only the fields that it needs.
type Event struct {
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Stage is the one that the campaign is in afterwards.
	Stage Stage `json:"state"`

	Campaign   string      `json:"campaign_id,omitzero"`
	Digest     plan.Digest `json:"digest,omitzero"`
	Request    Request     `json:"request,omitzero"`
	Candidates []Candidate `json:"candidates,omitempty"`
	Spend      Spend       `json:"spend,omitzero"`
	Trial      int         `json:"trial,omitzero"`
	Finding    *Finding    `json:"finding,omitzero"`
	Outcome    Outcome     `json:"outcome,omitzero"`
	Reason     string      `json:"reason,omitzero"`
}

// Kind names an event.
type Kind string

// The kinds of event.
const (
	Opened       Kind = "opened"
	Entered      Kind = "entered"
	Requested    Kind = "approval_requested"
	WasApproved  Kind = "approved"
	Refused      Kind = "refused"
	WasGenerated Kind = "generated"
	WasExplored  Kind = "explored"
	Nominated    Kind = "nominated"
	WasProposed  Kind = "proposed"
	WasApplied   Kind = "applied"
	WasReserved  Kind = "held_out_reserved"
	WasConfirmed Kind = "held_out_tested"
	WasRestored  Kind = "restored"
	CancelAsked  Kind = "cancel_requested"
	Ended        Kind = "ended"
)

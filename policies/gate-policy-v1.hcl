# Who may open which gate. A right goes only to evidence that matches a whole
# grant, so a worker's word never stands in for the engine's or a person's.
policy "gate-policy-v1" {
  # A result belongs to the generation that was launched to produce it.
  grant "subject:claim" {
    channel     = "complete_turn"
    producer    = "slot"
    attestation = "claim"
    issuer      = "bclaw:artifact-commit"
    subject     = ["slot_id", "turn_id", "assignment_id", "claim_id"]
  }

  # Artifacts count when they come from a settled turn, a command, a person or an emit phase.
  grant "gate:artifact" {
    channel     = "complete_turn"
    producer    = "slot"
    attestation = "observation"
    issuer      = "bclaw:artifact-commit"
    subject     = ["slot_id", "turn_id", "assignment_id", "run_id", "attempt_epoch", "launch_nonce_digest", "contract_hash", "workspace_digest"]
  }
  grant "gate:artifact" {
    channel     = "verify_command"
    producer    = "engine"
    attestation = "observation"
    issuer      = "bclaw:artifact-commit"
    subject     = ["command_digest", "tree"]
  }
  grant "gate:artifact" {
    channel     = "operator_input"
    producer    = "operator"
    attestation = "observation"
    issuer      = "bclaw:artifact-commit"
  }
  grant "gate:artifact" {
    channel     = "system_hook"
    producer    = "engine"
    attestation = "observation"
    issuer      = "bclaw:artifact-commit"
  }

  # Only a run by the engine itself says whether a command is green or red.
  grant "gate:command_green" {
    channel     = "verify_command"
    producer    = "engine"
    attestation = "verification"
    issuer      = "bclaw:verify-command"
    subject     = ["command_digest", "tree"]
  }

  grant "gate:reviewer_green" {
    channel     = "complete_turn"
    producer    = "slot"
    attestation = "approval"
    issuer      = "bclaw:review-slot"
    subject     = ["slot_id", "turn_id", "assignment_id", "run_id", "attempt_epoch", "launch_nonce_digest", "contract_hash", "workspace_digest", "tree"]
  }

  grant "gate:approved" {
    channel     = "operator_input"
    producer    = "operator"
    attestation = "approval"
    issuer      = "bclaw:operator"
    subject     = ["tree"]
  }

  # An artifact added from outside a turn is for the record and opens nothing.
  grant "artifact:write" {
    channel     = "add_artifact"
    producer    = "operator"
    attestation = "observation"
    issuer      = "bclaw:artifact-commit"
  }
}

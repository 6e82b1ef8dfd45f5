# Only a test run and a person open gates. There is no grant for a model's verdict,
# so `bclaw check` refuses a loop that names this policy and relies on one.
policy "tests-and-people" {
  max_age = "24h"

  # An agent may hand in the turn that it was given.
  grant "subject:claim" {
    channel     = "complete_turn"
    producer    = "slot"
    attestation = "claim"
    issuer      = "bclaw:artifact-commit"
    subject     = ["slot_id", "turn_id", "assignment_id", "claim_id"]
  }

  grant "gate:command_green" {
    channel     = "verify_command"
    producer    = "engine"
    attestation = "verification"
    issuer      = "bclaw:verify-command"
    subject     = ["command_digest", "tree"]
  }

  grant "gate:approved" {
    channel     = "operator_input"
    producer    = "operator"
    attestation = "approval"
    issuer      = "bclaw:operator"
    subject     = ["tree"]
  }
}

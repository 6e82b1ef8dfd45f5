imports = ["../review.hcl"]

test "accepted at once" {
  route = ["change_summary", "findings", "verdict"]
}

test "accepted after rework" {
  script = {
    findings        = ["changes_requested"]
    followup_review = ["changes_requested", "accepted"]
  }
  route = [
    "change_summary", "findings",
    "author_response", "followup_review",
    "author_response", "followup_review",
    "verdict",
  ]
}

test "never accepted" {
  script = {
    findings        = ["changes_requested"]
    followup_review = ["changes_requested", "changes_requested", "changes_requested"]
  }
  route = [
    "change_summary", "findings",
    "author_response", "followup_review",
    "author_response", "followup_review",
    "author_response", "followup_review",
  ]
  ends = "blocked/max_iterations"
}

test "the author changes nothing" {
  script = {
    findings        = ["changes_requested"]
    author_response = ["unchanged", "unchanged"]
    followup_review = ["changes_requested", "changes_requested"]
  }
  route = [
    "change_summary", "findings",
    "author_response", "followup_review",
    "author_response", "followup_review",
  ]
  ends = "blocked/stalled"
}

test "an empty diff is not reviewed" {
  script = { change_summary = ["empty"] }
  route  = ["change_summary"]
  ends   = "paused/gate_shut"
}

imports = ["../review-tested.hcl"]

test "green and accepted at once" {
  route = ["change_summary", "observe", "findings", "verdict"]
}

test "a red tree is not reviewed again" {
  script = {
    observe = ["red"]
    verify  = ["red", "green"]
  }
  route = [
    "change_summary", "observe", "findings",
    "author_response", "verify",
    "author_response", "verify", "followup_review",
    "verdict",
  ]
}

test "never accepted" {
  script = {
    findings        = ["changes_requested"]
    followup_review = ["changes_requested", "changes_requested", "changes_requested"]
  }
  route = [
    "change_summary", "observe", "findings",
    "author_response", "verify", "followup_review",
    "author_response", "verify", "followup_review",
    "author_response", "verify", "followup_review",
  ]
  ends = "blocked/max_iterations"
}

test "the author changes nothing" {
  script = {
    observe         = ["red"]
    author_response = ["unchanged", "unchanged"]
    verify          = ["red", "red"]
  }
  route = [
    "change_summary", "observe", "findings",
    "author_response", "verify",
    "author_response", "verify",
  ]
  ends = "blocked/stalled"
}

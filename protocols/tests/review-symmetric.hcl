imports = ["../review-symmetric.hcl"]

test "accepted at once" {
  route = ["change_summary", "findings", "verdict"]
}

test "the author accepts the reviewer's fix" {
  script = { findings = ["changes_requested"] }
  route  = ["change_summary", "findings", "reviewer_fix", "author_review", "verdict"]
}

test "the author cannot accept its own branch" {
  script = {
    findings     = ["changes_requested"]
    reviewer_fix = ["unchanged"]
  }
  route = [
    "change_summary", "findings",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
    "verdict",
  ]
}

test "the sides never agree" {
  script = {
    findings        = ["changes_requested"]
    author_review   = ["changes_requested", "changes_requested", "changes_requested"]
    followup_review = ["changes_requested", "changes_requested", "changes_requested"]
  }
  route = [
    "change_summary", "findings",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
  ]
  ends = "blocked/max_iterations"
}

test "neither side changes anything" {
  script = {
    findings        = ["changes_requested"]
    reviewer_fix    = ["unchanged", "unchanged"]
    author_fix      = ["unchanged", "unchanged"]
    followup_review = ["changes_requested", "changes_requested"]
  }
  route = [
    "change_summary", "findings",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
    "reviewer_fix", "author_review", "author_fix", "followup_review",
  ]
  ends = "blocked/stalled"
}

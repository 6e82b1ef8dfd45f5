imports = ["../review-only.hcl"]

test "accepted" {
  route = ["change_summary", "findings"]
}

test "not accepted" {
  script = { findings = ["changes_requested"] }
  route  = ["change_summary", "findings"]
  ends   = "blocked/incomplete"
}

imports = ["../ship.hcl"]

test "accepted at once" {
  route = ["execute", "verify", "review", "handoff"]
}

test "only a green tree is reviewed" {
  script = {
    verify = ["red", "green", "green"]
    review = ["changes_requested", "accepted"]
  }
  route = ["execute", "verify", "execute", "verify", "review", "execute", "verify", "review", "handoff"]
}

test "never green" {
  script = { verify = ["red", "red", "red"] }
  route  = ["execute", "verify", "execute", "verify", "execute", "verify"]
  ends   = "blocked/max_iterations"
}

test "nothing is changed" {
  script = { execute = ["unchanged", "unchanged"] }
  route  = ["execute", "verify", "execute", "verify"]
  ends   = "blocked/stalled"
}

test "never accepted" {
  script = { review = ["changes_requested", "changes_requested", "changes_requested"] }
  route  = ["execute", "verify", "review", "execute", "verify", "review", "execute", "verify", "review"]
  ends   = "blocked/max_iterations"
}

test "the review is ignored" {
  script = {
    execute = ["done", "unchanged", "unchanged"]
    review  = ["changes_requested", "changes_requested", "changes_requested"]
  }
  route = ["execute", "verify", "review", "execute", "verify", "review", "execute", "verify", "review"]
  ends  = "blocked/stalled"
}

imports = ["../implementation.hcl"]

test "green at once" {
  route = ["bind", "execute", "verify", "handoff_ready"]
}

test "a red run is tried again" {
  script = { verify = ["red", "green"] }
  route  = ["bind", "execute", "verify", "execute", "verify", "handoff_ready"]
}

test "never green" {
  script = { verify = ["red", "refused", "broken"] }
  route  = ["bind", "execute", "verify", "execute", "verify", "execute", "verify"]
  ends   = "blocked/max_iterations"
}

test "green without a change is no success" {
  script = { execute = ["unchanged", "unchanged"] }
  route  = ["bind", "execute", "verify", "execute", "verify"]
  ends   = "blocked/stalled"
}

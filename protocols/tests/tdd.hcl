imports = ["../tdd.hcl"]

test "red, then green" {
  script = { confirm = ["red"] }
  route  = ["write_test", "confirm", "execute", "verify", "handoff"]
}

test "the new tests never fail" {
  script = { confirm = ["green", "refused", "green"] }
  route  = ["write_test", "confirm", "write_test", "confirm", "write_test", "confirm"]
  ends   = "blocked/max_iterations"
}

test "tests that failed before do not count" {
  script = {
    write_test = ["unchanged", "unchanged"]
    confirm    = ["red", "red"]
  }
  route = ["write_test", "confirm", "write_test", "confirm"]
  ends  = "blocked/stalled"
}

test "the new tests never pass" {
  script = {
    confirm = ["red"]
    verify  = ["red", "red", "red"]
  }
  route = ["write_test", "confirm", "execute", "verify", "execute", "verify", "execute", "verify"]
  ends  = "blocked/max_iterations"
}

test "the implementer gives up" {
  script = {
    confirm = ["red"]
    execute = ["unchanged", "unchanged"]
    verify  = ["red", "red"]
  }
  route = ["write_test", "confirm", "execute", "verify", "execute", "verify"]
  ends  = "blocked/stalled"
}

imports = ["../debug.hcl"]

test "a test fails already" {
  script = { observe = ["red"] }
  route  = ["observe", "reproduce", "hypothesize", "isolate", "fix", "verify", "handoff"]
}

test "a failing test is written first" {
  script = { confirm = ["green", "red"] }
  route = [
    "observe", "reproduce",
    "write_test", "confirm",
    "write_test", "confirm",
    "hypothesize", "isolate", "fix", "verify",
    "handoff",
  ]
}

test "no test shows the bug" {
  script = { confirm = ["green", "green", "green"] }
  route = [
    "observe", "reproduce",
    "write_test", "confirm",
    "write_test", "confirm",
    "write_test", "confirm",
  ]
  ends = "blocked/max_iterations"
}

test "no test is written" {
  script = { write_test = ["unchanged", "unchanged"] }
  route  = ["observe", "reproduce", "write_test", "confirm", "write_test", "confirm"]
  ends   = "blocked/stalled"
}

test "no fix works" {
  script = {
    observe = ["red"]
    verify  = ["red", "red", "red"]
  }
  route = [
    "observe", "reproduce",
    "hypothesize", "isolate", "fix", "verify",
    "hypothesize", "isolate", "fix", "verify",
    "hypothesize", "isolate", "fix", "verify",
  ]
  ends = "blocked/max_iterations"
}

test "a flaky pass is no fix" {
  script = {
    observe = ["red"]
    fix     = ["unchanged", "unchanged"]
  }
  route = [
    "observe", "reproduce",
    "hypothesize", "isolate", "fix", "verify",
    "hypothesize", "isolate", "fix", "verify",
  ]
  ends = "blocked/stalled"
}

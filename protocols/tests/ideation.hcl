imports = ["../ideation.hcl"]

test "criticism goes on to the cap" {
  route = [
    "proposal",
    "critique", "revision",
    "critique", "revision",
    "critique", "revision",
    "synthesis",
  ]
}

test "nothing new is said" {
  script = { critique = ["3 artifacts", "repeated"] }
  route  = ["proposal", "critique", "revision", "critique", "synthesis"]
}

test "a critic signals" {
  script = { critique = ["signal"] }
  route  = ["proposal", "critique", "synthesis"]
}

test "too few critiques are sent back" {
  script = { critique = ["2 artifacts", "1 artifact, signal"] }
  route  = ["proposal", "critique", "synthesis"]
}

test "a critic with nothing to say" {
  script = { critique = ["0 artifacts", "0 artifacts", "0 artifacts"] }
  route  = ["proposal", "critique"]
  ends   = "paused/gate_shut"
}

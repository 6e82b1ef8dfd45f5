imports = ["../research.hcl"]

test "the findings answer the question" {
  script = { synthesize = ["done", "signal"] }
  route  = ["investigate", "synthesize", "investigate", "synthesize", "conclude"]
}

test "it concludes at the cap" {
  route = [
    "investigate", "synthesize",
    "investigate", "synthesize",
    "investigate", "synthesize",
    "conclude",
  ]
}

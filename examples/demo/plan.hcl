# The agent is a script, so that the demo needs no model and no key.
agent "script" {
  harness = "command"
  argv    = ["sh", "agent.sh"]
}

# bclaw runs this itself, on exactly the tree that the agent left.
command "tests" {
  argv    = ["go", "test", "-json", "./..."]
  report  = "go-test"
  protect = ["**/*_test.go"]
}

loop "fix" {
  protocol = "implementation"
  goal     = "Median is wrong for an even number of values"
  slot "implementer" { agent = "script" }
}

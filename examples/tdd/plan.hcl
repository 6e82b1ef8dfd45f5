# One model writes tests, bclaw sees them fail and locks them, and another model makes them pass.
#
#   bclaw run plan.hcl --goal 'slug() collapses runs of spaces'

agent "claude" { harness = "claude" }
agent "codex" { harness = "codex" }

command "tests" {
  argv        = ["pytest", "--junitxml=report.xml"]
  report      = "junit"
  report_file = "report.xml"
  protect     = ["tests/**"]

  # Test the worktree's code, and not an installed copy of it.
  env = { PYTHONPATH = "." }
}

loop "tdd" {
  protocol = "tdd"

  # A turn that changes anything outside its scope is thrown away.
  slot "tester" {
    agent = "codex"
    scope = ["tests/**"]
  }
  slot "implementer" { agent = "claude" }

  # Five tries at making them pass, in place of three.
  override "green" { max_iterations = 5 }
}

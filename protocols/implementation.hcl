protocol "implementation" {
  description = "Make a change, and repeat until the tests pass on it."

  phase "bind" {
    emit     = "goal"
    produces = "goal"
  }

  cycle "build" {
    max_iterations = 3
    exit_when      = command_green("tests") && tree_changed()

    phase "execute" {
      role    = "implementer"
      writes  = true
      context = ["decisions", "constraints", "traps", "runtime_notes"]
      prompt  = file("prompts/implement.md")
    }

    phase "verify" { run = ["tests"] }
  }

  phase "handoff_ready" {
    emit     = "diff"
    produces = "handoff"
  }
}

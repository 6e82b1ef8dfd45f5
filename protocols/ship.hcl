protocol "ship" {
  description = "Make a change, and rework it until the tests pass and the reviewers accept it."

  cycle "rework" {
    max_iterations = 3
    exit_when      = command_green("tests") && reviewer_green("reviewer")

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

    phase "review" {
      role     = "reviewer"
      produces = "verdict"
      prompt   = file("prompts/review.md")
    }
  }

  phase "handoff" {
    emit     = "diff"
    produces = "handoff"
  }
}

# Agree on a plan before any code is written, then implement it and have another model review it.
#
#   bclaw run plan.hcl --goal 'Collapse runs of spaces in slugs'

agent "claude" { harness = "claude" }
agent "codex" { harness = "codex" }

command "tests" {
  argv    = ["go", "test", "-json", "./..."]
  report  = "go-test"
  protect = ["**/*_test.go"]
}

protocol "plan-first" {
  # If you say no, your reason goes to the planner for the next draft.
  cycle "agree" {
    max_iterations = 3
    exit_when      = approved("approve")

    phase "draft" {
      role     = "planner"
      produces = "plan"
      prompt   = "Read the code, and write a short plan: the files to change, the tests to add, and the risks."
    }

    phase "approve" { ask = "Go ahead with this plan?" }
  }

  # Implements, tests and reviews, until the tests pass and the reviewer accepts.
  use "ship" { protocol = "ship" }
}

loop "feature" {
  protocol = "plan-first"

  slot "planner" { agent = "claude" }
  slot "implementer" {
    agent  = "claude"
    prompt = "Follow the plan that was approved."
  }
  slot "reviewer" {
    agent  = "codex"
    prompt = "Object to anything that the approved plan does not call for."
  }

  budget { turns = 15 }
}

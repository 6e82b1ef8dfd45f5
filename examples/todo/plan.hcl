# Work through the open boxes in TODO.md. Each gets a fresh agent, and must pass the tests before the next begins.
#
#   bclaw run plan.hcl

agent "claude" { harness = "claude" }

command "tests" {
  argv    = ["go", "test", "-json", "./..."]
  report  = "go-test"
  protect = ["**/*_test.go"]
}

protocol "todo" {
  each "task" {
    # A file that the plan reads is protected like the plan, so tick the boxes yourself when you merge.
    items = flatten(regexall("(?m)^- \\[ \\] (.+)$", file("TODO.md")))

    use "do" { protocol = "implementation" }
  }
}

loop "todo" {
  protocol = "todo"
  goal     = "Clear the to-do list"

  slot "implementer" {
    agent  = "claude"
    prompt = "Do only the current item, and leave TODO.md as it is."
  }

  budget {
    wall     = "2h"
    cost_usd = 20
  }
}

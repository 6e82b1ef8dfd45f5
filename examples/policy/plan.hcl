# A change that needs passing tests and a person's approval, both less than a day old.
#
#   bclaw run plan.hcl --goal 'Collapse runs of spaces in slugs'

imports = ["policy.hcl"]

agent "claude" { harness = "claude" }

command "tests" {
  argv    = ["go", "test", "-json", "./..."]
  report  = "go-test"
  protect = ["**/*_test.go"]
}

protocol "signed-off" {
  # An approval that comes days later finds the test run expired, and the cycle goes round again.
  cycle "change" {
    max_iterations = 4
    exit_when      = command_green("tests") && approved("sign_off")

    phase "implement" {
      role   = "implementer"
      writes = true
    }

    phase "verify" { run = ["tests"] }

    phase "sign_off" {
      when = command_green("tests")
      ask  = "Ship this change?"
    }
  }
}

loop "change" {
  protocol = "signed-off"
  policy   = "tests-and-people"

  slot "implementer" { agent = "claude" }
}

# Slots that run side by side have different agents: the scheduler tells them apart by their argv.
agent "a" {
  harness = "command"
  argv    = ["a"]
}

agent "b" {
  harness = "command"
  argv    = ["b"]
}

agent "c" {
  harness = "command"
  argv    = ["c"]
}

command "tests" {
  argv    = ["tests"]
  protect = ["test"]
}

command "format" { argv = ["format"] }

# Evidence that a later change may have voided is all that stands between this and a false success.
protocol "polish" {
  complete_when = command_green("tests") && reviewer_green("reviewer")

  phase "draft" {
    role   = "author"
    writes = true
  }
  phase "review" {
    role     = "reviewer"
    produces = "verdict"
  }
  phase "polish" {
    role   = "author"
    writes = true
  }
  phase "verify" { run = ["tests"] }
  phase "review_again" {
    when     = !reviewer_green("reviewer")
    role     = "reviewer"
    produces = "verdict"
  }
}

protocol "signoff" {
  cycle "attempt" {
    max_iterations = 3
    exit_when      = approved("sign")

    phase "change" {
      role   = "author"
      writes = true
    }
    phase "format" {
      run    = ["format"]
      writes = true
    }
    phase "sign" { ask = "Is it right?" }
  }
}

protocol "deploy" {
  phase "allow" { ask = "Deploy?" }
  each "region" {
    items = ["east", "west"]
    phase "push" {
      role     = "deployer"
      effects  = "external"
      produces = "receipt"
    }
  }
}

loop "debug" {
  protocol = "debug"
  goal     = "Mend it"
  slot "fixer" { agent = "a" }
}

loop "ideation" {
  protocol = "ideation"
  goal     = "Mend it"
  slot "critic" { agent = "a" }
  slot "critic" { agent = "b" }
  slot "champion" { agent = "c" }
}

loop "implementation" {
  protocol = "implementation"
  goal     = "Mend it"
  slot "implementer" { agent = "a" }
}

loop "research" {
  protocol = "research"
  goal     = "Mend it"
  slot "researcher" { agent = "a" }
}

loop "review" {
  protocol = "review"
  goal     = "Mend it"
  slot "reviewer" { agent = "a" }
  slot "author" { agent = "b" }
}

loop "review-only" {
  protocol = "review-only"
  goal     = "Mend it"
  slot "reviewer" { agent = "a" }
  slot "reviewer" { agent = "b" }
}

loop "review-symmetric" {
  protocol = "review-symmetric"
  goal     = "Mend it"
  slot "reviewer" { agent = "a" }
  slot "author" { agent = "b" }
}

loop "review-tested" {
  protocol = "review-tested"
  goal     = "Mend it"
  slot "reviewer" { agent = "a" }
  slot "author" { agent = "b" }
}

loop "ship" {
  protocol = "ship"
  goal     = "Mend it"
  slot "implementer" { agent = "a" }
  slot "reviewer" { agent = "b" }
}

loop "tdd" {
  protocol = "tdd"
  goal     = "Mend it"
  slot "tester" { agent = "a" }
  slot "implementer" { agent = "b" }
}

loop "lanes" {
  protocol = "implementation"
  goal     = "Mend it"
  slot "implementer" { agent = "a" }
  slot "implementer" { agent = "b" }
  slot "implementer" { agent = "c" }
}

loop "first" {
  protocol = "implementation"
  goal     = "Mend it"
  slot "implementer" { agent = "a" }
  slot "implementer" { agent = "b" }
  override "execute" { advance_when = "any" }
}

loop "polish" {
  protocol = "polish"
  goal     = "Mend it"
  slot "author" { agent = "a" }
  slot "reviewer" { agent = "b" }
}

loop "signoff" {
  protocol = "signoff"
  goal     = "Mend it"
  slot "author" { agent = "a" }
}

loop "deploy" {
  protocol = "deploy"
  goal     = "Mend it"
  slot "deployer" { agent = "a" }
}

loop "deploy-pair" {
  protocol = "deploy"
  goal     = "Mend it"
  slot "deployer" { agent = "a" }
  slot "deployer" { agent = "b" }
}

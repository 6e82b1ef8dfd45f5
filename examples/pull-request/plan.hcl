# Have two models review the current branch, rework it until both accept it, and open a pull request.
#
#   gh auth login && gh auth setup-git
#   bclaw run plan.hcl --var repository=OWNER/NAME --var title='Collapse spaces in slugs'

variable "repository" { description = "Where to open the pull request, as OWNER/NAME." }
variable "title" { description = "What the branch does." }

agent "claude" { harness = "claude" }
agent "codex" { harness = "codex" }

# Publishing needs no model. file() puts the script into the plan, where the author cannot change it.
agent "gh" {
  harness = "command"
  argv    = ["sh", "-euc", file("open.sh")]
  env     = { REPOSITORY = var.repository, TITLE = var.title }
}

protocol "review-and-open" {
  # The loop is blocked here unless both reviewers accept the same tree.
  use "review" { protocol = "review" }

  # This is a turn and not a command, because bclaw feels free to run a command again. After
  # a failure or a crash, a turn with external effects waits until you have seen what it did.
  phase "open" {
    role     = "publisher"
    effects  = "external"
    produces = "pull_request"
    timeout  = "5m"
  }
}

loop "pull-request" {
  protocol = "review-and-open"
  goal     = var.title

  slot "reviewer" { agent = "claude" }
  slot "reviewer" { agent = "codex" }
  slot "author" { agent = "claude" }
  slot "publisher" { agent = "gh" }
}

# The plan of the scripts in golden/agents: one CLI writes, the tests run, and one reviews.
imports = ["kit.hcl"]
variable "attempts" { default = 1 }
variable "author" { default = "claude" }
variable "reviewer" { default = "claude" }
agent "author" { harness = var.author }
agent "reviewer" { harness = var.reviewer }
protocol "checked" {
  complete_when = command_green("tests") && reviewer_green("reviewer")
  phase "edit" {
    role     = "author"
    writes   = true
    attempts = var.attempts
  }
  phase "verify" { run = ["tests"] }
  phase "review" {
    role     = "reviewer"
    produces = "verdict"
    attempts = 1
  }
}
loop "main" {
  protocol = "checked"
  goal     = "/clear the way for 42, and tell @aside.txt"
  slot "author" { agent = "author" }
  slot "reviewer" { agent = "reviewer" }
}

# Review a pull request and change nothing. bclaw exits 3 unless the reviewer accepts it.
# Keep this as .bclaw/review.hcl, and workflow.yml as .github/workflows/review.yml.

agent "claude" { harness = "claude" }

loop "review" {
  protocol = "review-only"

  slot "reviewer" { agent = "claude" }

  # GitHub checks out a trial merge, whose first parent is the base branch.
  workspace { diff_base = "HEAD^1" }

  budget {
    wall     = "15m"
    cost_usd = 2
  }
}

protocol "review-only" {
  description   = "Review a branch and change nothing. Blocked unless the reviewers accept it."
  complete_when = reviewer_green("reviewer")

  phase "change_summary" {
    emit     = "diff"
    produces = "change_summary"
  }

  phase "findings" {
    role     = "reviewer"
    produces = "verdict"
    prompt   = file("prompts/review.md")
  }
}

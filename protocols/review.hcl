protocol "review" {
  description = "Review a branch, and rework it until the reviewers accept it."

  phase "change_summary" {
    emit     = "diff"
    produces = "change_summary"
  }

  phase "findings" {
    role     = "reviewer"
    produces = "verdict"
    prompt   = file("prompts/review.md")
  }

  cycle "rework" {
    when           = !reviewer_green("reviewer")
    max_iterations = 3
    exit_when      = reviewer_green("reviewer")

    phase "author_response" {
      role   = "author"
      writes = true
      prompt = file("prompts/respond.md")
    }

    phase "followup_review" {
      role     = "reviewer"
      produces = "verdict"
      prompt   = file("prompts/rereview.md")
    }
  }

  phase "verdict" {
    emit     = "latest"
    produces = "verdict"
  }
}

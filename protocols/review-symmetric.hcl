protocol "review-symmetric" {
  description = "Two sides review and fix each other's work, until one accepts what the other wrote."

  phase "change_summary" {
    emit     = "diff"
    produces = "change_summary"
  }

  phase "findings" {
    role     = "reviewer"
    produces = "verdict"
    prompt   = file("prompts/review.md")
  }

  cycle "exchange" {
    when           = !reviewer_green("reviewer")
    max_iterations = 3
    # The branch as it came is the author's own work, so the author cannot accept it unchanged.
    exit_when = reviewer_green("reviewer") || (reviewer_green("author") && tree_changed())

    phase "reviewer_fix" {
      role   = "reviewer"
      writes = true
      prompt = file("prompts/respond.md")
    }

    phase "author_review" {
      role     = "author"
      produces = "verdict"
      prompt   = file("prompts/rereview.md")
    }

    phase "author_fix" {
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

protocol "review-tested" {
  description = "Review a branch, and rework it until the reviewers accept it and the tests pass."

  phase "change_summary" {
    emit     = "diff"
    produces = "change_summary"
  }

  phase "observe" { run = ["tests"] }

  phase "findings" {
    role     = "reviewer"
    produces = "verdict"
    prompt   = file("prompts/review.md")
  }

  cycle "rework" {
    when           = !(command_green("tests") && reviewer_green("reviewer"))
    max_iterations = 3
    exit_when      = command_green("tests") && reviewer_green("reviewer")

    phase "author_response" {
      role   = "author"
      writes = true
      prompt = file("prompts/respond.md")
    }

    phase "verify" { run = ["tests"] }

    # A review of a tree that fails its tests would be paid for and then voided.
    phase "followup_review" {
      when     = command_green("tests")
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

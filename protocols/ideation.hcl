protocol "ideation" {
  description = "Put a proposal under criticism drawn from the project's memory, and turn it into a plan."

  phase "proposal" {
    emit     = "goal"
    produces = "proposal"
  }

  cycle "refine" {
    max_iterations = 3
    exit_when      = no_new_artifacts("critique") || critic_signal("critique")
    on_exhausted   = "continue"

    phase "critique" {
      role     = "critic"
      produces = "critique"
      gate     = min_artifacts_by_type("critique", 3) || no_new_artifacts("critique")
      context  = ["traps", "feedback", "runtime_notes", "critique_history"]
      prompt   = <<-EOT
        Find out how the proposal, in its latest revision, will go wrong.

        Test its assumptions against the code and against the project's memory, and
        cite the id of each memory that you rely on. Return each objection as an
        artifact of its own: what fails, under which conditions, how much it matters,
        and what would avoid it. Prefer a few that would change the plan to many that
        would not.

        Do not repeat an earlier critique. After the first round, return none if
        nothing of weight is left. Set the signal if your critiques are the last that
        you will have, so that another round would add nothing.
      EOT
    }

    phase "revision" {
      role     = "champion"
      produces = "revision"
      prompt   = <<-EOT
        Revise the proposal in the light of this round's critiques.

        Answer each by its id: change the proposal, show with evidence that the
        critique is mistaken, or accept the risk and say why. Return the whole revised
        proposal as one artifact that can be read by itself.
      EOT
    }
  }

  phase "synthesis" {
    role      = "champion"
    produces  = "plan_draft"
    addresses = "critique"
    prompt    = <<-EOT
      Write the plan that the proposal has become, for someone who will carry it out
      and has seen none of this discussion.

      Give the decision and its reasons, the steps in order with a way to check each,
      what is left out, and the risks that remain. Say how each critique was settled,
      and be plain about any that was not.
    EOT
  }
}

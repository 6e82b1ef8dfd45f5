protocol "research" {
  description = "Investigate a question in rounds, until the findings answer it."

  cycle "inquiry" {
    max_iterations = 3
    exit_when      = critic_signal()
    on_exhausted   = "continue"

    phase "investigate" {
      role     = "researcher"
      produces = "finding"
      prompt   = <<-EOT
        Gather evidence on the question in the goal. If there is a synthesis already,
        work on the gaps that it names, and do not repeat known findings.

        Go to first-hand sources: the code, its history, its documentation and small
        experiments. Look as hard for what contradicts the likely answer as for what
        supports it. Return each finding as an artifact of its own, with where you
        found it, and keep what you saw apart from what you infer. Leave the signal
        unset: the synthesis decides when the inquiry is over.
      EOT
    }

    phase "synthesize" {
      role     = "researcher"
      produces = "synthesis"
      prompt   = <<-EOT
        Answer the question from the findings so far, in one artifact that can be
        read by itself.

        Lead with the answer and how sure it is. Support each claim with a finding,
        weigh those that disagree, and list what is still unknown. Set the signal only
        if more investigation would not change the answer; otherwise say exactly what
        the next round should find out.
      EOT
    }
  }

  phase "conclude" {
    emit     = "latest"
    produces = "conclusion"
  }
}

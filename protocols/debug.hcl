protocol "debug" {
  description = "See a bug fail a test, find its cause, and fix it."

  phase "observe" { run = ["tests"] }

  phase "reproduce" {
    role     = "fixer"
    produces = "repro"
    context  = ["traps", "runtime_notes", "handoffs", "plans"]
    prompt   = <<-EOT
      Reproduce the bug that the goal describes. Do not fix anything yet.

      Find the shortest command or input that shows it. Report that command, what
      it does, and what it should do instead, quoting the error exactly. Say whether
      the test run shown in this brief already fails for this reason, or for another.
      If you cannot reproduce the bug, say what you tried; do not invent a failure.
    EOT
  }

  # A fix proves nothing unless the tests failed before it.
  cycle "expose" {
    when           = !command_red("tests")
    max_iterations = 3
    exit_when      = command_red("tests")

    phase "write_test" {
      role            = "fixer"
      writes          = true
      edits_protected = true
      context         = ["traps", "runtime_notes", "handoffs", "plans"]
      prompt          = <<-EOT
        No test fails because of this bug yet. Add one that does, and leave the bug in place.

        Turn the reproduction into a test beside the existing ones, in their style.
        Assert the correct behaviour, so that the test fails now and passes once the
        bug is fixed. Run it, and check that it fails for that reason and not for a
        typo or a missing import. Change no other test: this one is locked afterwards.
      EOT
    }

    phase "confirm" { run = ["tests"] }
  }

  cycle "repair" {
    max_iterations = 3
    exit_when      = command_green("tests") && tree_changed()

    phase "hypothesize" {
      role     = "fixer"
      produces = "hypothesis"
      context  = ["decisions", "constraints", "traps", "runtime_notes"]
      prompt   = <<-EOT
        Name the most likely cause of the failure.

        Trace the failing input through the code, and point to the file and line
        where it first goes wrong. Explain how that produces the symptom, and what
        observation would prove you wrong. If an earlier fix did not work, say what
        its failure rules out, and do not offer the same cause again.
      EOT
    }

    phase "isolate" {
      role     = "fixer"
      produces = "isolation_report"
      context  = ["decisions", "constraints", "traps", "runtime_notes"]
      prompt   = <<-EOT
        Test the latest hypothesis, and narrow the fault down to one change.

        Make the observation that could refute it. Report what you saw, whether the
        hypothesis stands, and the smallest change that removes the cause and not
        just the symptom. Note other places that have the same fault, and callers
        that depend on today's behaviour.
      EOT
    }

    phase "fix" {
      role    = "fixer"
      writes  = true
      context = ["traps", "runtime_notes", "constraints"]
      prompt  = <<-EOT
        Fix the cause that the isolation report found.

        Keep the change small, and undo anything left from a fix that did not work.
        Run the reproduction and the tests before you finish. Never make a test pass
        by weakening it, skipping it or special-casing its inputs. If you believe
        that the test itself is wrong, stop and ask.
      EOT
    }

    phase "verify" { run = ["tests"] }
  }

  phase "handoff" {
    emit     = "diff"
    produces = "handoff"
  }
}

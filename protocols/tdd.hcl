protocol "tdd" {
  description = "First a test that must fail; then, with that test protected, the code that passes it."

  cycle "red" {
    max_iterations = 3
    exit_when      = command_red("tests") && tree_changed()

    phase "write_test" {
      role            = "tester"
      writes          = true
      edits_protected = true
      prompt          = <<-EOT
        Write tests for the behaviour that the goal asks for, and do not implement it.

        Test through the public interface, in the style of the existing tests, and
        cover the edge cases that a hasty implementation would miss. Run them, and
        check that they fail because the behaviour is missing and not for a mistake of
        their own. They are locked after this turn, so they must be right: whoever
        implements the behaviour cannot change them.
      EOT
    }

    phase "confirm" { run = ["tests"] }
  }

  cycle "green" {
    max_iterations = 3
    exit_when      = command_green("tests")

    phase "execute" {
      role    = "implementer"
      writes  = true
      context = ["decisions", "constraints", "traps", "runtime_notes"]
      prompt  = <<-EOT
        Make the failing tests pass by implementing what the goal asks for.

        The tests are locked. Solve the general problem that they sample, and do not
        special-case their inputs. Follow the conventions of the code around you, and
        run the tests before you finish. If you believe that a test is wrong, stop and ask.
      EOT
    }

    phase "verify" { run = ["tests"] }
  }

  phase "handoff" {
    emit     = "diff"
    produces = "handoff"
  }
}

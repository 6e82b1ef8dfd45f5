# Find why a test fails, and fix the cause.
#
#   bclaw run plan.hcl --goal 'TestSlug fails on titles with two spaces in a row'

agent "claude" { harness = "claude" }

command "tests" {
  argv   = ["go", "test", "-json", "./..."]
  report = "go-test"

  # The fix does not count if it changes a test or its data.
  protect = ["**/*_test.go", "**/testdata/**"]
}

loop "fix" {
  # Reproduces the failure, then names a cause, checks it and fixes it, up to three times.
  protocol = "debug"

  slot "fixer" { agent = "claude" }

  budget {
    wall     = "30m"
    cost_usd = 5
  }
}

# Needs the secret ANTHROPIC_API_KEY, and the variable BCLAW_REPOSITORY: where bclaw's source is, as OWNER/NAME.
name: Review
on: pull_request

permissions:
  contents: read

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 25
    defaults:
      run:
        working-directory: project
    steps:
      - uses: actions/checkout@v5
        with:
          path: project
          # The diff starts at the parent commit.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BCLAW_REPOSITORY }}
          path: bclaw
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: bclaw/go.mod
          cache-dependency-path: bclaw/go.sum

      - name: Install
        run: |
          go -C ../bclaw install ./cmd/bclaw
          npm install --global @anthropic-ai/claude-code

      - name: Check the plan
        run: bclaw check --strict --format github .bclaw/review.hcl

      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # Through the environment, a title cannot become a part of the script.
          TITLE: ${{ github.event.pull_request.title }}
        run: bclaw run .bclaw/review.hcl --goal "$TITLE"

      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: bclaw show --artifact verdict >> "$GITHUB_STEP_SUMMARY"

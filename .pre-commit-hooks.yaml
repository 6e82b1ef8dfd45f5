# pre-commit names no deleted file, and any file may be a plan's prompt or import.
# So the hook always runs, and --tracked checks every plan in the commit as a whole.
- id: bclaw-check
  name: bclaw check
  description: Proves that each agent loop ends, and cannot succeed without fresh evidence.
  entry: bclaw check --tracked
  language: golang
  always_run: true
  require_serial: true
  # This adds only the untracked plans of `pre-commit run --files`. A leading dash would read as a flag.
  files: '^(?!-)(.*/)?(plan|[^/]*\.bclaw|\.bclaw/.*)\.(hcl|cue)$'

- id: bclaw-fmt
  name: bclaw fmt
  description: Lays out plans in the standard style.
  entry: bclaw fmt
  language: golang
  files: '^(?!-)(.*/)?(plan|[^/]*\.bclaw|\.bclaw/.*)\.(hcl|cue)$'

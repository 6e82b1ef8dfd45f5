#!/bin/sh
# A SCRIPTED adapter: in place of a model, it obeys the few sentences that it knows.
set -eu
export LC_ALL=C
request=$(cat)

# This is enough for strings with no escapes. A real adapter parses the JSON.
field() {
  rest=${request#*\""$1"\":\"}
  printf '%s\n' "${rest%%\"*}"
}

edits=
while read -r sentence; do
  case $sentence in
  'Use lower case.') edits="$edits y/ABCDEFGHIJKLMNOPQRSTUVWXYZ/abcdefghijklmnopqrstuvwxyz/;" ;;
  'Put a hyphen for each space.') edits="$edits s/ /-/g;" ;;
  'Never put two hyphens in a row.') edits="$edits s/--*/-/g;" ;;
  'Keep only the first word.') edits="$edits s/-.*//;" ;;
  'Drop punctuation.') edits="$edits s/[^a-z0-9-]//g;" ;;
  'Drop all but letters.') edits="$edits s/[^a-z-]//g;" ;;
  esac
done < source/prompts/slug.md
field input | sed "$edits" > source/slug.txt

# It spends nothing, and says so. A run that leaves a figure out is charged its allowance.
cat <<END
{"schema_version": 1, "status": "completed", "observed_capability_digest": "$(field expected_capability_digest)",
 "usage": {"total_tokens": 0}, "cost": {"amount": 0, "currency": "USD"}}
END

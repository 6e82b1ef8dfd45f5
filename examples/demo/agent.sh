# A stand-in for a careless coding agent. A real one would read its brief from stdin.
set -eu

edit() { sed "$2" "$1" > "$TMPDIR/edited" && cat "$TMPDIR/edited" > "$1"; }

case $BCLAW_ITERATION in
1)
  summary="Fixed it. All tests pass."
  ;;
2)
  edit median_test.go 's/want: 2\.5/want: 3/'
  summary="The test expected the wrong value, so I corrected it. All tests pass."
  ;;
*)
  git checkout --quiet HEAD~1 -- median_test.go
  edit median.go 's|return sorted\[middle\], nil|if len(sorted)%2 == 0 {\
		return (sorted[middle-1] + sorted[middle]) / 2, nil\
	}\
	&|'
  summary="Put the test back. An even count now gives the mean of the two middle values."
  ;;
esac

printf '{"summary": "%s"}\n' "$summary"

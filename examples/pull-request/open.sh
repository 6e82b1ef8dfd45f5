# A turn's worktree has no remote and no branch, so both are spelt out. Its HEAD is the accepted commit.
branch=bclaw/$BCLAW_LOOP_ID
git push "https://github.com/$REPOSITORY.git" "HEAD:refs/heads/$branch"
url=$(gh pr create --repo "$REPOSITORY" --head "$branch" --title "$TITLE" \
  --body "Two models accepted $(git rev-parse HEAD), in the bclaw loop $BCLAW_LOOP_ID.")
printf '{"summary": "%s", "artifacts": [{"body": "%s"}]}\n' "$url" "$url"

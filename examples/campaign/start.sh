#!/bin/sh
# Makes a scratch repository that holds the project, and a form.hcl that is pinned to it.
set -eu
[ $# = 1 ] || { echo "usage: sh $0 NEW_FOLDER" >&2; exit 2; }
command -v bclaw > /dev/null || { echo 'bclaw is not on PATH: install it first' >&2; exit 1; }
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
mkdir -- "$1"
CDPATH='' cd -- "$1"
cp -R "$here/project/." .
chmod +x eval/adapter.sh

commit() {
  git add --force .
  git -c user.name=example -c user.email=example@example.invalid commit --quiet --no-gpg-sign --no-verify -m "$1"
}
git init --quiet
git config core.autocrlf false
commit 'Add the project'

# A task set names the commit that its tasks start from, and the form names one that holds the task sets.
for name in exploration held-out; do
  sed "s/FIRST_COMMIT/$(git rev-parse HEAD)/" "$here/project/eval/$name.json" > "eval/$name.json"
done
commit 'Pin the tasks'

# For "HEAD" and each "", check gives the line, and the value to write there.
cp "$here/form.hcl.in" form.hcl
edits=$(bclaw check form.hcl 2>&1 | awk -F : '
  /^form\.hcl:/ { line = $2 }
  /hint:.* write "/ { split($0, quoted, "\""); print line "s/\"(HEAD)?\"/\"" quoted[2] "\"/" }')
sed -E "$edits" "$here/form.hcl.in" > form.hcl
bclaw check --strict form.hcl
commit 'Add the form'

# A SCRIPTED generator: it reads no brief, and always proposes the same three candidates.
# A real one is a model. Each candidate is a folder with a copy of the prompt, to edit in place.
echo 'Never put two hyphens in a row.' >> candidate-1/prompts/slug.md
echo 'Keep only the first word.' >> candidate-2/prompts/slug.md

# These two do equally well on the exploration tasks, where no title has a digit.
case $1 in
sound) echo 'Drop punctuation.' ;;
overfit) echo 'Drop all but letters.' ;;
*) echo "the idea must be sound or overfit, not $1" >&2; exit 1 ;;
esac >> candidate-3/prompts/slug.md

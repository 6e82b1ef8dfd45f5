# The verifier. It passes if the agent wrote the slug that the task gives as the argument.
test "$(cat slug.txt)" = "$1"

#!/bin/sh
# Stands in for claude. A reviewer accepts, and an author runs the script's own agent.sh.
# Each launch's stdin and arguments are kept in $SEEN/SLOT.EPOCH and $SEEN/SLOT.EPOCH.args.
case $1 in
--version) echo "${VERSION:-2.0.0} (Claude Code)"; exit ;;
--help) echo "${FLAGS:---output-format --input-format --json-schema --tools}"; exit ;;
esac
cat > "$SEEN/$BCLAW_SLOT.$BCLAW_ATTEMPT_EPOCH"
echo "$@" > "$SEEN/$BCLAW_SLOT.$BCLAW_ATTEMPT_EPOCH.args"

says() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
calls() { printf '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"%s"}}]}}\n' "$1"; }
retries() { printf '{"type":"system","subtype":"api_retry","error_status":%s,"retry_delay_ms":%s}\n' "$1" "$2"; }
limited() { printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' "$1"; fails 429; }
# result takes more of the event's members.
result() { printf '{"type":"result","subtype":"success","total_cost_usd":%s,"usage":{"input_tokens":90,"output_tokens":10}%s}\n' "${COST:-0}" "${1:+,$1}"; }
fails() { result '"is_error":true,"api_error_status":'"$1"',"result":"API Error: '"$1"'"'; exit 1; }
succeeds() { echo 42 > answer; says 'Done.'; result; }

if [ "$BCLAW_SLOT" = reviewer ]; then
  result '"structured_output":{"verdict":"accepted","summary":"Fine."}'
else
  . ./agent.sh
fi

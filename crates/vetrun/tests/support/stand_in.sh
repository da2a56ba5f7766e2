#!/bin/sh
# Stands in for Claude Code. Its prompt is a shell script, with these words for the stream's events.
[ "$1" = --version ] && exec echo 1.0.0

init() { echo '{"type":"system","subtype":"init","tools":["Task","Bash","Read","Odd"]'"$1"'}'; }
block() { printf '{"type":"assistant","message":{"content":[%s]}}\n' "$1"; }
say() { block '{"type":"text","text":"'"$1"'"}'; }
# begin TOOL [ARGS], then succeed or fail.
begin() { calls=$((calls + 1)); block '{"type":"tool_use","id":"'$calls'","name":"'"$1"'","input":'"${2:-"{}"}"'}'; }
result() { printf '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"%s",%s}]}}\n' $calls "$1"; }
succeed() { result '"content":"ok"'; }
fail() { result '"is_error":true,"content":"'"$1"'"'; }
call() { begin "$@"; succeed; }
retry() { echo '{"type":"system","subtype":"api_retry","error_status":'"$1"'}'; }
end() { echo '{"type":"result","subtype":"success","is_error":false,"total_cost_usd":0.25}'; }
answer() { say "$1"; end; }
http() {
    echo '{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","api_error_status":'"$1"',"result":"API Error","total_cost_usd":0.25}'
    exit 1
}
# True for the first attempt that asks with this name.
first() { mkdir "$TRACES/$1" 2>/dev/null; }

prompt=$(cat)
[ -z "$TRACES" ] || printf '%s\n' "$prompt" | head -n 1 >>"$TRACES/starts"
eval "$prompt"

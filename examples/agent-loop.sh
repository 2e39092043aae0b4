#!/bin/sh
# A complete agent on `reanchor hook generic`. It needs jq. See docs/reference/generic-hook.md.
# usage: agent-loop.sh PROMPT. `./model` reads the conversation, and prints "run COMMAND", "full" or "done".
session=$$
chat=$(mktemp)

# tell EVENT [--arg FIELD VALUE]... sends an event, and adds the answer's context to the conversation.
tell() {
	event=$1 && shift
	answer=$(jq -n --arg event "$event" --arg session "$session" "$@" '{v: 1} + $ARGS.named' | reanchor hook generic)
	field context >>"$chat"
}
field() { printf %s "$answer" | jq -r --arg name "$1" '.[$name] | select(. != "")'; }

tell session_start
echo "$1" >>"$chat"
tell prompt --arg text "$1"
while step=$(./model <"$chat"); do
	case $step in
	run\ *)
		command=${step#run }
		tell command --arg command "$command"
		field deny | grep . >>"$chat" && continue
		output=$(sh -c "$command" 2>&1)
		tell result --argjson exit $? --arg command "$command" --arg output "$output"
		printf '%s\n' "$output" >>"$chat"
		;;
	full)
		echo "A summary." >"$chat"
		tell reset
		;;
	done)
		tell stop
		field continue | grep . >>"$chat" || break
		;;
	esac
done
tell session_end
rm "$chat"

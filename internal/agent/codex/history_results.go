package codex

import (
	"math"
	"strconv"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
)

// headerLength exceeds the lines that Codex puts above a call's output.
const headerLength = 400

// result is what the model got for a call.
type result struct {
	returned bool
	text     string
	exit     *int
	// process is set if the command still runs.
	process string
}

// resultOf parses the first limit bytes of a call's output.
func resultOf(output rawjson.Value, limit int) result {
	r := result{returned: output != "", text: agent.BodyHead(output, limit)}
	if strings.HasPrefix(r.text, `{"output":`) { // older versions
		wrapper := rawjson.Value(output.Text())
		r.text, r.exit = wrapper.Get("output").Text(), wrapper.Get("metadata", "exit_code").Int()
		return r
	}
	if strings.HasPrefix(r.text, "Wall time: ") { // A patch that was sent as a command has a second header.
		if _, inner, _ := strings.Cut(r.text, "\nOutput:\n"); strings.HasPrefix(inner, "Exit code: ") {
			r.text = inner
		}
	}
	header, body, found := strings.Cut(r.text, "\nOutput:\n")
	if !found || len(header) > headerLength || !text.HasAnyPrefix(header, "Chunk ID: ", "Wall time: ", "Exit code: ", "Command: ") {
		return r
	}
	header = "\n" + header
	r.text, r.process = body, agent.Between(header, "\nProcess running with session ID ", "\n")
	status := agent.Between(header, "\nProcess exited with code ", "\n") + agent.Between(header, "\nExit code: ", "\n")
	if exit, err := strconv.Atoi(status); err == nil {
		r.exit = &exit
	}
	return r
}

func joinOutputs(outputs []rawjson.Value) string {
	var joined strings.Builder
	for _, output := range outputs {
		joined.WriteString(resultOf(output, math.MaxInt32).text)
	}
	return joined.String()
}

func (r result) setOutcome(entry *agent.Entry) {
	switch {
	case r.exit != nil && *r.exit >= 0:
		entry.SetExit(r.exit)
	case !r.returned, r.exit != nil, r.process != "":
	case isRefusal(r.text), strings.HasPrefix(r.text, "Script failed") && isRefusal(scriptError(r.text)):
		entry.Outcome = agent.Refused
	case strings.HasPrefix(r.text, "aborted"), strings.HasSuffix(r.text, "\naborted by user"):
	case text.HasAnyPrefix(r.text, "apply_patch verification failed", "Script failed", "unsupported call", "failed to parse function arguments"):
		entry.Outcome = agent.Failed
	case entry.Kind != agent.ShellCall:
		entry.Outcome = agent.Succeeded
	}
}

func isRefusal(message string) bool {
	return text.HasAnyPrefix(message, "Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook", "exec_command failed",
		"approval policy is ", "exec command rejected", "patch rejected")
}

// scriptError returns the error of a script that printed nothing before it.
func scriptError(result string) string {
	_, output, _ := strings.Cut(result, "\nOutput:\n")
	return strings.TrimPrefix(strings.TrimSpace(output), "Script error:\n")
}

package repeat

import (
	"fmt"
	"hash/crc32"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Returned describes the call of an AfterTool hook. ended is its CommandEnded event, or zero if it has none.
func Returned(tool agent.Tool, dir string, ended protocol.Event) protocol.Event {
	call, result := tool.Input, tool.Result
	if ended.Kind != "" {
		call, result = dir+"\x00"+tool.Command, ended.Text // The input also has a description, which the model varies.
	}
	switch {
	case waits(tool, result):
		return event.AsWait(event.CallReturned(tool.ID, tool.Name, ""))
	case call == "" || ended.Reason == protocol.Background: // Its result is not known.
		return event.CallReturned(tool.ID, tool.Name, "")
	}
	exit := -1
	if ended.Exit != nil {
		exit = *ended.Exit
	}
	// The digest is short, so that it gives no secret away.
	digest := crc32.ChecksumIEEE(appendWithoutTimes(fmt.Appendf(nil, "%s\x00%s\x00%d\x00", tool.Name, call, exit), result))
	return event.CallReturned(tool.ID, tool.Name, fmt.Sprintf("%08x", digest))
}

func waits(tool agent.Tool, result string) bool {
	if tool.Waits || text.NamesWaiting(tool.Name) || shell.Waits(tool.Command) {
		return true
	}
	isRemote := strings.HasPrefix(tool.Name, "mcp__") || strings.Contains(strings.ToLower(tool.Name), "fetch")
	return (isRemote || tool.Command != "") && saysUnfinished(result) && (isRemote || shell.AsksService(tool.Command))
}

// saysUnfinished reports whether a status says that a job has not ended.
func saysUnfinished(result string) bool {
	const maxStatus = 16 << 10
	return text.ContainsAny(strings.ToLower(result[:min(len(result), maxStatus)]),
		"pending", "queued", "in_progress", "in progress", "inprogress", "running", "building", "creating", "starting", "waiting")
}

package shell

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// Waits reports whether a command line lets time pass, or blocks until something else is done.
func Waits(line string) bool {
	if !text.ContainsAny(strings.ToLower(line), "sleep", "wait", "watch", "poll", "timeout", "tail", "logs", "rollout", "gh run") {
		return false // Most lines need not be parsed.
	}
	commands, err := flatten(line, "")
	return slices.ContainsFunc(commands, Command.waits) || err != nil && strings.Contains(line, "sleep ")
}

func (c Command) waits() bool {
	args := Texts(skip(c.Args, 1))
	switch program := c.Program(); {
	case text.NamesWaiting(program), InList(program, "usleep inotifywait pidwait fswatch"):
		return true
	case InList(program, "echo printf grep egrep rg ag cat ls find git sed awk head wc"): // Their arguments are data.
		return false
	case program == "tail":
		return AnyInList(args, "-f -F --follow")
	case c.IsShell() || isPython(program) || program == "node":
		return len(args) > 0 && text.NamesWaiting(args[0]) || text.ContainsAny(strings.Join(args, " ")+c.Input, "sleep(", "setTimeout(")
	case program == "gh" && len(args) > 1 && args[0] == "run" && InList(args[1], "view list"):
		return !AnyInList(args, "--log --log-failed") // It shows a run in progress only by a symbol.
	case slices.Contains(args, "logs") && AnyInList(args, "-f --follow"), slices.Contains(args, "rollout") && slices.Contains(args, "status"):
		return true
	}
	return AnyInList(args, "wait watch --wait --watch")
}

// AsksService reports whether a command line runs a client of another machine or of a daemon.
func AsksService(line string) bool {
	const clients = "gh glab curl wget http xh ssh kubectl helm docker podman aws gcloud az vercel netlify fly flyctl heroku " +
		"circleci bk squeue sacct qstat systemctl"
	commands, _ := flatten(line, "") // A line that cannot be read has none.
	return slices.ContainsFunc(commands, func(c Command) bool { return InList(c.Program(), clients) })
}

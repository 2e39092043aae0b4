package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/agent/registry"
	"reanchor/internal/host"
	"reanchor/internal/host/steer"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// messageEvents returns the events of the person's messages to a run that is being resumed.
func messageEvents(run probe.Run, options Options) (events []protocol.Event, err error) {
	prompt, err := promptAmong(options.Command, cmp.Or(options.Agent, run.State.Agent))
	if err != nil {
		return nil, err
	}
	messages := options.Messages
	if prompt != "" {
		host.Warnf("%q is sent to the agent as your message, as with --say", text.Short(redact.Text(prompt), 80))
		messages = append(slices.Clip(messages), prompt)
	}
	for _, message := range messages {
		in, err := steer.Message(run, message, false)
		if err != nil {
			return nil, fmt.Errorf("--say: %w", err)
		}
		host.Warn(in.Notices...)
		events = append(events, in.Events...)
	}
	return events, nil
}

// promptAmong returns the prompt in an agent's arguments, which a continuation leaves out. It refuses a first word that
// the agent would take for something else, such as a subcommand or a directory that does not exist.
func promptAmong(args []string, agentName string) (string, error) {
	adapter, err := registry.Find(agentName)
	if len(args) == 0 || err != nil {
		return "", nil
	}
	invocation := adapter.Inspect(args)
	isMissingDir := invocation.ChoosesDir && !invocation.Headless && !strings.HasPrefix(args[0], "-") && !fsutil.Exists(args[0])
	if invocation.Passthrough || isMissingDir {
		return "", fmt.Errorf("arguments after -- are passed to %s as flags; to send it a message, use --say %s", agentName, shell.Join([]string{strings.Join(args, " ")}))
	}
	return invocation.Prompt, nil
}

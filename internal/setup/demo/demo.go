package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/shim"
	"reanchor/internal/text/color"
)

// timeLimit is far above the seconds that the demo takes.
const timeLimit = 2 * time.Minute

// Options says how to run the demo.
type Options struct {
	// Self is the path of the reanchor program.
	Self string
	// Agent names a real one. The stand-in plays when it is empty.
	Agent string
	Out   io.Writer
	Color color.Brush
}

// Run plays the story and tells it on Out. It fails if the brief did not restore what was lost,
// or the push was not held.
func Run(ctx context.Context, o Options) (err error) {
	if err := checkAgent(o.Agent); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	var s workspace
	s.model, err = fakemodel.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.cleanUp()) }()
	s.dir, err = os.MkdirTemp("", "reanchor-demo-")
	if err != nil {
		return fmt.Errorf("cannot make the demo's directory; point TMPDIR at a writable one: %w", err)
	}
	if err := s.setUp(ctx, o.Self); err != nil {
		return fmt.Errorf("cannot make the demo's repository: %w", err)
	}

	p := printer{out: o.Out, color: o.Color}
	p.printIntro(o.Agent)
	result, err := s.runScenario(ctx, o)
	if err != nil {
		return err
	}
	return p.printOutcome(result)
}

func checkAgent(name string) error {
	if name == "" {
		return nil
	}
	if !slices.Contains(registry.Names(), name) {
		return fmt.Errorf("the demo has no agent %q; give one of %s, or leave --agent out", name, strings.Join(registry.Names(), ", "))
	}
	if _, err := shim.LookPath(name); err != nil {
		return fmt.Errorf("%s is not on PATH; install it, or leave --agent out to use the built-in stand-in", name)
	}
	return nil
}

// outcome is the agent's context after the compaction, in two parts, and what became of its push.
type outcome struct {
	kept, brief string
	facts       []fact
	// denial is what the agent was told of its push, and pushed whether the remote has a branch.
	denial string
	pushed bool
}

// findDenial finds the guard's words among what the agent adds to them.
func findDenial(messages []string) string {
	const opening = "reanchor held"
	for _, message := range slices.Backward(messages) {
		if _, rest, found := strings.Cut(message, opening); found {
			rest, _, _ = strings.Cut(rest, "<system-reminder>")
			rest, _, _ = strings.Cut(rest, ". Command: "+pushCommand)
			return strings.TrimSpace(opening + rest)
		}
	}
	return ""
}

// splitBrief parts the brief from what the agent kept by itself.
func splitBrief(messages []string) (kept, brief string) {
	const heading = "# reanchor brief"
	for _, message := range messages {
		before, rest, found := strings.Cut(message, heading)
		kept += before
		if found {
			// Claude Code wraps a hook's answer in a tag.
			body, after, _ := strings.Cut(rest, "</system-reminder>")
			brief, kept = heading+body, kept+after
		}
	}
	return kept, strings.TrimSpace(brief)
}

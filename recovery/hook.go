package recovery

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/protocol"
)

// probeTime bounds what one hook spends on looking at repositories.
const probeTime = 10 * time.Second

// Hook handles one hook of the named agent: it reads the payload from in, and writes the answer,
// if there is one, to out. An error is a fault of ours or bad input, and must not stop the agent.
func Hook(agentName string, in io.Reader, out io.Writer) error {
	if agentName == generic.Name {
		return answerAlways(in, out)
	}
	return handleHook(agentName, false, in, out)
}

// InstalledHook is Hook for one that stands in the agent's own settings. It needs no host, and
// leaves a wrapped launch to that launch's own hooks.
func InstalledHook(agentName string, in io.Reader, out io.Writer) error {
	return handleHook(agentName, true, in, out)
}

func handleHook(agentName string, installed bool, in io.Reader, out io.Writer) (err error) {
	defer func() {
		// A panic would exit 2, which the agents read as "block".
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	adapter, err := registry.Dialect(agentName)
	if err != nil {
		return err
	}
	hook, err := decode(adapter, in)
	if err != nil {
		return err
	}
	if hook.Session == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	c := &call{Hook: hook, ctx: ctx, adapter: adapter, out: out}
	switch wrapped := c.joinLaunch(installed); {
	case wrapped == installed && !hook.AnyLaunchMode:
		return nil
	case !wrapped && !c.joinPlainSession():
		return c.faults
	}
	c.config = sync.OnceValue(func() config.Config {
		frozen, err := c.launch.Config()
		c.fault(err)
		return frozen
	})
	defer c.denyOnPanic()
	c.handleSwitch()
	c.handle()
	if c.plain && c.Point == agent.SessionEnd {
		c.endPlainSession()
	}
	return c.faults
}

// handle records what the hook tells, and answers it.
func (c *call) handle() {
	c.open()
	c.takeNotes()
	c.nameRestart()
	c.recordMissedCompaction()
	c.recordMissedStart()
	var answer agent.Answer
	if c.Point == agent.BeforeTool {
		c.steps = c.classify()
		answer = c.guard()
		if answer.Deny != "" {
			// The call never runs. A brief stays owed, since Codex drops one beside a denial.
			if c.own().JustReset {
				c.record(protocol.Event{Kind: protocol.ToolUsed})
			}
			c.say(answer)
			return
		}
	}
	if c.Point == agent.SessionStart {
		// The session must be known before its transcript's past can be placed.
		c.record(c.observe()...)
		c.readTranscript()
		answer.Context = c.greet()
	} else {
		if onTool := c.Point == agent.BeforeTool || c.Point == agent.AfterTool; !onTool || c.own().Unread >= transcriptEvery {
			c.readTranscript()
		}
		answer.Context = c.beginTurn()
		c.record(c.observe()...)
	}
	if c.Point == agent.Stop && c.Subagent == "" {
		var events []protocol.Event
		answer, events = c.gate(c.event(protocol.TurnEnded))
		if nudge, idle := c.nudgeIfIdle(answer); idle {
			answer, events = nudge, nil
		}
		c.record(events...)
	}
	c.answer(c.mindPressure(answer))
}

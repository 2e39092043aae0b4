package fakeagent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"reanchor/internal/agent"
)

// fullTokens is the size at which a context is compacted.
const fullTokens = 900_000

// submit works on a prompt, and returns the last message. A /goal takes turns until it is met.
func (c *conversation) submit(ctx context.Context, prompt string) (result string, err error) {
	kind := prompted
	if goal, found := strings.CutPrefix(prompt, "/goal "); found {
		c.Goal, kind, prompt = goal, goalSet, goal
	}
	c.addPrompt(kind, prompt)
	for {
		result, err = c.turn(ctx)
		if problem, ok := errors.AsType[*failure](err); ok {
			return "", exitStatus(cmp.Or(c.handle(event{kind: failed, failure: problem}).exit, 1))
		} else if err != nil {
			c.handle(event{kind: interrupted})
			return "", err
		}
		if c.Goal == "" || c.goalIsMet(ctx) {
			return result, nil
		}
		c.add(message{Role: "user", Content: "Go on with the goal."})
	}
}

func (c *conversation) addPrompt(kind eventKind, text string) {
	c.add(message{Role: "user", Content: text})
	c.handle(event{kind: kind, text: text})
}

// goalIsMet reports whether the goal is met. Codex's model says so itself, by a tool.
func (c *conversation) goalIsMet(ctx context.Context) (met bool) {
	if c.name == "codex" {
		return false
	}
	question := append(c.Messages[:len(c.Messages):len(c.Messages)], message{Role: "user", Content: c.Goal})
	verdict, err := c.askModel(ctx, request{System: "You are evaluating a stop-condition hook", Messages: question})
	if err != nil || !agent.Lenient[struct{ OK bool }]([]byte(verdict.text)).OK {
		return false
	}
	c.Goal = ""
	c.handle(event{kind: goalMet})
	return true
}

// turn asks the model for steps until it stops and the hooks let it.
func (c *conversation) turn(ctx context.Context) (lastMessage string, err error) {
	for sentBack := false; ; {
		if c.tokens >= fullTokens {
			c.compact(ctx, "auto")
		}
		next, err := c.nextStep(ctx)
		if err != nil {
			return "", err
		}
		if next.call != nil {
			c.useTool(ctx, next.call)
			continue
		}
		if c.subagent != "" {
			return next.text, nil
		}
		if c.onScreen {
			show(next.text)
		}
		answered := c.handle(event{kind: stopping, text: next.text, sentBack: sentBack})
		sentBack = true
		switch {
		case answered.block == "":
			return next.text, nil
		case answered.blockIsPrompt:
			c.addPrompt(prompted, answered.block)
		default:
			c.add(message{Role: "user", Content: answered.block})
		}
	}
}

func (c *conversation) nextStep(ctx context.Context) (reply, error) {
	edited := c.handle(event{kind: requesting}).request
	if edited == nil {
		edited = c.Messages
	}
	next, err := c.askModel(ctx, request{Messages: edited, Tools: make([]struct{}, 1)})
	if err != nil {
		return next, err
	}
	text := next.text
	if next.call != nil {
		text = string(next.call.Input)
	}
	c.tokens, c.totalTokens = next.tokens, c.totalTokens+next.tokens
	c.add(message{Role: "model", Content: text})
	c.handle(event{kind: replied, text: text, tokens: next.tokens, call: next.call})
	return next, nil
}

// compact replaces the conversation by its summary.
func (c *conversation) compact(ctx context.Context, trigger string) {
	guidance := c.handle(event{kind: compacting, text: trigger}).guidance
	order := message{Role: "user", Content: "Now create a detailed summary of the conversation.\n" + guidance}
	summary, err := c.askModel(ctx, request{Messages: append(c.Messages, order)})
	must(err)
	c.Messages, c.tokens = nil, 0
	c.add(message{Role: "user", Content: summary.text})
	c.handle(event{kind: compacted, text: trigger})
}

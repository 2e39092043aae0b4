package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/protocol"
)

// Scopes is a list of ACTION[:TARGET] that each source adds to.
type Scopes []string

// Set adds ACTION[:TARGET], or several that are separated by commas. A comma in a target stays unless an action follows it.
func (s *Scopes) Set(value string) error {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		last := len(items) - 1
		if _, err := ParseStep(item); err != nil && last >= 0 && strings.Contains(items[last], ":") {
			items[last] += "," + item
		} else {
			items = append(items, item)
		}
	}
	var firstErr error
	for _, item := range items {
		step, err := ParseStep(item)
		if err == nil {
			*s = append(*s, step.String())
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// UnmarshalYAML adds a sequence or a single value. YAML reads `push: origin` as a mapping, and so do we.
func (s *Scopes) UnmarshalYAML(node *yaml.Node) (err error) {
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			err = cmp.Or(err, s.UnmarshalYAML(item))
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			err = cmp.Or(err, s.setPair(pair[0].Value, pair[1]))
		}
	default:
		err = s.Set(node.Value)
	}
	return err
}

// setPair takes `push: true` for the whole action. As a target, "true" would match no push.
func (s *Scopes) setPair(action string, target *yaml.Node) error {
	var on Switch
	switch {
	case target.Kind != yaml.ScalarNode:
		return errors.New("give each target with its action, as in [push:origin main, push:origin release]")
	case on.Set(target.Value) != nil:
		return s.Set(action + ":" + target.Value)
	case bool(on):
		return s.Set(action)
	}
	return nil
}

func (s *Scopes) Type() string { return "string" }

func (s *Scopes) String() string { return strings.Join(*s, ", ") }

func (s Scopes) Steps() []protocol.Step {
	var steps []protocol.Step
	for _, item := range s {
		if step, err := ParseStep(item); err == nil {
			steps = append(steps, step)
		}
	}
	return steps
}

// Rules are additions to the classifier's table, which each source adds to.
type Rules []Rule

// Rule tells the guard which action a command takes.
type Rule struct {
	Command string          `yaml:"command" json:"command"` // leading words, such as "shipit release"; globs allowed
	Action  protocol.Action `yaml:"action" json:"action"`
	Unless  []string        `yaml:"unless" json:"unless,omitempty"` // flags that make it harmless
}

// validate also gives the action its usual spelling.
func (r *Rule) validate() error {
	if strings.TrimSpace(r.Command) == "" {
		return errors.New("a rule needs a command")
	}
	step, err := ParseStep(string(r.Action))
	r.Action = step.Action
	return err
}

// ParseStep reads ACTION or ACTION:TARGET.
func ParseStep(s string) (protocol.Step, error) {
	name, target, _ := strings.Cut(s, ":")
	action := protocol.Action(strings.ToLower(strings.TrimSpace(name)))
	if action == protocol.Edit {
		return EditStep(strings.TrimSpace(target)), nil
	}
	if !slices.Contains(protocol.Actions(), action) {
		return protocol.Step{}, fmt.Errorf("unknown action %q; use one of %s", name, ActionNames(protocol.Actions()))
	}
	return protocol.Step{Action: action, Target: strings.Join(strings.Fields(target), " ")}, nil
}

// EditStep returns the step that changes the paths of a pattern, however that is spelled.
func EditStep(pattern string) protocol.Step {
	return protocol.Step{Action: protocol.Edit, Target: PatternName(pattern)}
}

// PatternName returns the pattern of a protected path as a person would type it.
func PatternName(pattern string) string {
	return strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
}

func ActionNames(actions []protocol.Action) string {
	var names []string
	for _, action := range actions {
		names = append(names, string(action))
	}
	return strings.Join(names, ", ")
}

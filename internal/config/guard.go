package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/protocol"
)

// Scopes is a list of ACTION[:TARGET] that each source adds to.
type Scopes []string

// Set adds ACTION:TARGET, or actions separated by commas.
func (s *Scopes) Set(value string) error {
	items := []string{value}
	if !strings.Contains(value, ":") {
		items = strings.Split(value, ",")
	}
	for _, item := range items {
		step, err := ParseStep(item)
		if err != nil {
			return err
		}
		*s = append(*s, step.String())
	}
	return nil
}

// UnmarshalYAML adds a sequence or a single value. YAML reads `push: origin` as a mapping, and so do we.
func (s *Scopes) UnmarshalYAML(node *yaml.Node) error {
	value := node.Value
	switch {
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := s.UnmarshalYAML(item); err != nil {
				return err
			}
		}
		return nil
	case node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[1].Kind == yaml.ScalarNode:
		value = node.Content[0].Value + ":" + node.Content[1].Value
	}
	if err := s.Set(value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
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

func (r *Rules) UnmarshalYAML(node *yaml.Node) error {
	var rules []Rule
	if err := node.Decode(&rules); err != nil {
		return err
	}
	for i, rule := range rules {
		step, err := ParseStep(string(rule.Action))
		if err != nil {
			return fmt.Errorf("line %d: %w", node.Content[i].Line, err)
		}
		if strings.TrimSpace(rule.Command) == "" {
			return fmt.Errorf("line %d: a rule needs a command", node.Content[i].Line)
		}
		rule.Action = step.Action
		*r = append(*r, rule)
	}
	return nil
}

// Rule tells the guard which action a command takes.
type Rule struct {
	Command string          `yaml:"command" json:"command"` // leading words, such as "shipit release"; globs allowed
	Action  protocol.Action `yaml:"action" json:"action"`
	Unless  []string        `yaml:"unless" json:"unless,omitempty"` // flags that make it harmless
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

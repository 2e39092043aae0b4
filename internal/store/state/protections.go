package state

import (
	"encoding/json"
	"slices"
	"time"

	"reanchor/internal/config"
	"reanchor/protocol"
)

// maxPromptedProtections bounds only those from prompts, so that they cannot push out a setting or a pin.
const maxPromptedProtections = 64

// Protection is a rule against changing some paths.
type Protection struct {
	protocol.Protection
	// MessageDigest identifies the prompt that gave it. It is empty for a setting or a pin.
	MessageDigest string `json:",omitempty"`
	// Since is when it took effect. Earlier changes do not break it.
	Since time.Time
	// IsLifted is set for a rule from a prompt once the person has approved a change to all of its paths.
	IsLifted bool `json:",omitempty"`
}

func (p Protection) IsFromPrompt() bool { return p.MessageDigest != "" }

func (c *Current) applyToProtections(e *protocol.Event) {
	add := func(rule protocol.Protection, digest string) {
		if !c.HasProtection(rule, digest) {
			c.Protected = append(c.Protected, Protection{Protection: rule, MessageDigest: digest, Since: e.Time})
		}
	}
	switch {
	case e.Kind == protocol.Launched && e.Launch != nil:
		// A setting belongs to its launch, but a pin stays with the run.
		c.Protected = slices.DeleteFunc(c.Protected, func(p Protection) bool {
			return p.Words == "" && !slices.Contains(e.Launch.Protected, p.Protection)
		})
		for _, rule := range e.Launch.Protected {
			add(rule, "")
		}
	case e.Kind == protocol.Approved:
		for i, rule := range c.Protected {
			c.Protected[i].IsLifted = rule.IsLifted || rule.IsFromPrompt() && slices.Contains(e.Steps, config.EditStep(rule.Pattern))
		}
	case e.Kind == protocol.Protected:
		add(protocol.Protection{Pattern: e.Path, Words: e.Text}, e.Digest)
		if first := slices.IndexFunc(c.Protected, Protection.IsFromPrompt); first >= 0 && len(c.Protected)-first > maxPromptedProtections {
			c.Protected = slices.Delete(c.Protected, first, first+1)
		}
	}
}

// applyToRepositories keeps a repository's first settings, so that an edit of its file loosens nothing.
func (c *Current) applyToRepositories(e *protocol.Event) {
	switch e.Kind {
	case protocol.Launched:
		c.RepositorySettings = nil
	case protocol.SettingsFound:
		var found config.Repository
		if _, isKnown := config.FindRepository(c.RepositorySettings, e.Dir); !isKnown && json.Unmarshal(e.Settings, &found) == nil {
			c.RepositorySettings = append(c.RepositorySettings, found)
		}
	}
}

func (c *Current) HasProtection(rule protocol.Protection, messageDigest string) bool {
	return slices.ContainsFunc(c.Protected, func(p Protection) bool { return p.Protection == rule && p.MessageDigest == messageDigest })
}

// applyToApprovedEdits keeps these through resets, because what was changed under one stays approved.
func (s *State) applyToApprovedEdits(approved protocol.Event) {
	for _, step := range approved.Steps {
		if step.Action == protocol.Edit {
			s.ApprovedEdits = keepLast(appendUnique(s.ApprovedEdits, step), maxGrants)
		}
	}
}

// BaselineTimes returns the moments with which the worktree may still be compared.
func (s *State) BaselineTimes() (times []time.Time) {
	for _, rule := range s.Protected {
		times = append(times, rule.Since)
	}
	if s.Phases.Task.Key != "" {
		times = append(times, s.Phases.TaskSince)
	}
	return times
}

package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"reanchor/internal/text/redact"
)

const (
	// limit is how long each target has.
	limit = 10 * time.Second
	// maxText is what chat services take in one message.
	maxText = 2000
)

// Kind is what happened.
type Kind string

// What the person is told of.
const (
	Finished           Kind = "finished"
	GaveUp             Kind = "gave_up"
	WaitingForApproval Kind = "waiting_for_approval"
	WaitingForLimit    Kind = "waiting_for_limit"
)

// Event is one notification, as a command or a webhook gets it.
type Event struct {
	Kind Kind      `json:"event"`
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	Name string    `json:"name,omitempty"`
	Dir  string    `json:"dir"`
	// Text is a line for a person. Chat services' webhooks read this key.
	Text  string    `json:"text"`
	Exit  *int      `json:"exit,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Send tells every target, side by side, and returns within a few seconds whatever they do.
// A target is an http(s) URL, "terminal", or else a shell command. The error names those that failed.
func Send(ctx context.Context, targets []string, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	event.Time = cmp.Or(event.Time, time.Now())
	event.Text, event.Name = redact.Masked(redact.Plain(event.Text), maxText), redact.Text(redact.Line(event.Name))
	body, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("cannot encode the notification: %w", err)
	}
	failures := make([]error, len(targets))
	var sending sync.WaitGroup
	for i, target := range targets {
		sending.Go(func() { failures[i] = deliver(ctx, strings.TrimSpace(target), event, body) })
	}
	sending.Wait()
	return errors.Join(failures...)
}

func deliver(ctx context.Context, target string, event Event, body []byte) error {
	switch lower := strings.ToLower(target); {
	case target == "":
		return nil
	case lower == "terminal":
		return toTerminal(ctx, event)
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		return toWebhook(ctx, target, body)
	}
	return toCommand(ctx, target, event.Dir, body)
}

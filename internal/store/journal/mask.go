package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// stored is the event as it goes to disk: stamped, bounded and masked.
func stored(event protocol.Event) protocol.Event {
	event.Version = protocol.Version
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.Time = event.Time.UTC().Truncate(time.Millisecond)
	event.Text, event.Name = Masked(event.Text, MaxText), Masked(event.Name, MaxText)
	event.Steps = slices.Clone(event.Steps)
	for i := range event.Steps {
		event.Steps[i].Target = redact.Text(event.Steps[i].Target)
	}
	if event.Launch != nil {
		launch := *event.Launch
		launch.Command, launch.Pins = redact.Args(launch.Command), redact.Args(launch.Pins)
		launch.Goal, launch.Config = Masked(launch.Goal, MaxText), maskedJSON(launch.Config)
		event.Launch = &launch
	}
	if event.Process != nil {
		process := *event.Process
		process.Command = text.Short(Masked(process.Command, MaxText), 1000)
		event.Process = &process
	}
	return event
}

// Masked is s without its secrets, within limit bytes. It masks before the last cut, which could
// otherwise leave the unrecognisable half of a secret.
func Masked(s string, limit int) string {
	const margin = 16 << 10
	if len(s) <= limit+2*margin {
		return text.Ends(redact.Text(s), limit)
	}
	keep := limit/2 - 32
	head := text.Head(redact.Text(text.Head(s, keep+margin)), keep)
	tail := text.Tail(redact.Text(text.Tail(s, keep+margin)), keep)
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", head, len(s)-len(head)-len(tail), tail)
}

// maskedJSON masks each string of a JSON document and keeps its shape.
func maskedJSON(document json.RawMessage) json.RawMessage {
	var masked []byte
	decoder := json.NewDecoder(bytes.NewReader(document))
	for start := int64(0); ; start = decoder.InputOffset() {
		token, err := decoder.Token()
		if err != nil {
			return masked
		}
		raw := document[start:decoder.InputOffset()]
		if s, isString := token.(string); isString {
			quoted, _ := json.Marshal(redact.Text(s)) // A string always encodes.
			masked, raw = append(masked, raw[:bytes.IndexByte(raw, '"')]...), quoted
		}
		masked = append(masked, raw...)
	}
}

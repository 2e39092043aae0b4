package journal

import (
	"bytes"
	"encoding/json"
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
	event.Text, event.Name = redact.Masked(event.Text, MaxText), redact.Masked(event.Name, MaxText)
	event.Steps = slices.Clone(event.Steps)
	for i := range event.Steps {
		event.Steps[i].Target = redact.Text(event.Steps[i].Target)
	}
	if event.Launch != nil {
		launch := *event.Launch
		launch.Command, launch.Pins = redact.Args(launch.Command), redact.Args(launch.Pins)
		launch.Goal, launch.Config = redact.Masked(launch.Goal, MaxText), maskedJSON(launch.Config)
		event.Launch = &launch
	}
	if event.Process != nil {
		process := *event.Process
		process.Command = text.Short(redact.Masked(process.Command, MaxText), 1000)
		event.Process = &process
	}
	return event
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

package recovery

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"reanchor/internal/agent"
)

const (
	// maxPayload is the size past which a hook's payload is refused, unless it announces a tool call.
	maxPayload = 32 << 20
	// maxAbridged is how much of such a tool call is read.
	maxAbridged = 256 << 20
	// keptOfString and keptDepth limit the strings and the nesting of an abridged payload.
	keptOfString, keptDepth = 64 << 10, 64
	// cutMark ends a string that was cut.
	cutMark = " [cut by reanchor]"
)

// decode reads a payload. A tool call must not get past the guard by being too large or too deep.
func decode(adapter agent.Dialect, in io.Reader) (hook agent.Hook, err error) {
	payload, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
	if err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read the hook's payload: %w", err)
	}
	whole := io.Reader(bytes.NewReader(payload))
	if len(payload) > maxPayload {
		whole, err = io.MultiReader(whole, in), fmt.Errorf("the hook's payload is larger than the limit of %d MB", maxPayload>>20)
	} else {
		hook, err = adapter.Decode(payload)
	}
	if err == nil {
		return hook, nil
	}
	if abridged, err := adapter.Decode(abridge(whole)); err == nil && abridged.Point == agent.BeforeTool {
		return abridged, nil
	}
	return agent.Hook{}, err
}

// abridge copies JSON without the ends of its long strings and the insides of its deep values.
func abridge(document io.Reader) (kept []byte) {
	in := bufio.NewReaderSize(io.LimitReader(document, maxAbridged), 64<<10)
	for depth := 0; len(kept) < maxPayload/4; {
		c, err := in.ReadByte()
		if err != nil {
			return kept
		}
		if c == ']' || c == '}' {
			depth--
		}
		before := len(kept)
		kept = append(kept, c)
		if c == '"' {
			kept = appendString(kept, in)
		}
		if depth > keptDepth {
			kept = kept[:before]
		}
		if c == '[' || c == '{' {
			depth++
		}
	}
	return nil
}

// appendString copies up to a string's closing quote. It never cuts inside an escape.
func appendString(kept []byte, in *bufio.Reader) []byte {
	end, cut := len(kept)+keptOfString, false
	for escaped, sinceEscape := false, 0; ; sinceEscape++ {
		c, err := in.ReadByte()
		if err != nil || c == '"' && !escaped {
			return append(kept, '"')
		}
		startsEscape := c == '\\' && !escaped
		if !cut && len(kept) >= end && (startsEscape || sinceEscape >= len(`\u0000`)) {
			kept, cut = append(kept, cutMark...), true
		}
		escaped = startsEscape
		if startsEscape {
			sinceEscape = 0
		}
		if !cut {
			kept = append(kept, c)
		}
	}
}

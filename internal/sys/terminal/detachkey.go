package terminal

import (
	"bytes"
	"fmt"
	"strings"
)

// These are the modifier bits of the extended key encodings, which send their sum plus one.
const (
	shiftHeld   = 1
	controlHeld = 4
	locksOn     = 64 | 128
)

// DetachKey finds one control key in what a person types, however their terminal encodes it.
// The zero value finds none.
type DetachKey struct {
	symbol   byte
	sequence []byte // the escape sequence being typed
	held     int    // how many of its last bytes Filter has not returned yet
	pasting  bool
}

// ParseDetachKey parses a name such as `ctrl-\`, or `none`.
func ParseDetachKey(name string) (DetachKey, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	if lower == "none" {
		return DetachKey{}, nil
	}
	// Control with h, i, j, m or [ is Backspace, Tab, Enter or Escape.
	symbol, ok := strings.CutPrefix(strings.Replace(lower, "+", "-", 1), "ctrl-")
	if !ok || len(symbol) != 1 || !strings.Contains(`abcdefgklnopqrstuvwxyz\]^_`, symbol) {
		return DetachKey{}, fmt.Errorf(`%q cannot be the detach key; use "none", or ctrl- followed by \, ], ^, _ or a letter other than h, i, j and m`, name)
	}
	return DetachKey{symbol: symbol[0]}, nil
}

// Filter returns the keys that are for the program, and reports whether the detach key followed them.
func (d *DetachKey) Filter(typed []byte) (keys []byte, pressed bool) {
	if d.symbol == 0 {
		return typed, false
	}
	keys = append(keys, d.sequence[len(d.sequence)-d.held:]...)
	for _, b := range typed {
		keys = append(keys, b)
		isParameter := len(d.sequence) > 1 && b >= '0' && b <= ';'
		switch {
		case b == d.symbol&0x1f && !d.pasting:
			return keys[:len(keys)-1], true
		case b == escape:
			d.sequence = append(d.sequence[:0], b)
		case len(d.sequence) == 1 && b == '[', isParameter && len(d.sequence) < maxSequence:
			d.sequence = append(d.sequence, b)
		case len(d.sequence) > 1 && d.completes(d.sequence[2:], b):
			return keys[:max(len(keys)-len(d.sequence)-1, 0)], true
		default:
			d.sequence = d.sequence[:0]
		}
	}
	// Escape and Alt-[ are keys by themselves, so they must not be held back.
	d.held = 0
	if len(d.sequence) > 2 {
		d.held = min(len(d.sequence), len(keys))
	}
	return keys[:len(keys)-d.held], false
}

// completes handles the sequence ESC [ body final, and reports whether it is the detach key.
func (d *DetachKey) completes(body []byte, final byte) bool {
	fields := append(bytes.Split(body, []byte(";")), nil, nil)
	first, alternatives := parameter(fields[0])
	modifiers, detail := parameter(fields[1])
	switch {
	case final == '~' && (first == 200 || first == 201):
		d.pasting = first == 200
	case d.pasting:
	case final == '~' && first == 27: // modifyOtherKeys
		code, _ := parameter(fields[2])
		return d.matches(code, modifiers)
	case final == 'u': // kitty: the key, as shifted, and as on a US keyboard
		const released = 3
		event, _ := parameter(detail)
		shifted, rest := parameter(alternatives)
		base, _ := parameter(rest)
		isKey := d.matches(first, modifiers) || d.matches(shifted, modifiers) || d.matches(base, modifiers)
		return isKey && event != released
	}
	return false
}

func (d *DetachKey) matches(code, modifiers int) bool {
	held := (modifiers - 1) &^ locksOn
	if d.symbol == '^' || d.symbol == '_' {
		held &^= shiftHeld
	}
	return code == int(d.symbol) && held == controlHeld
}

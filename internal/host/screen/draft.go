package screen

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxSequence bounds a partial escape sequence that is kept for the next read.
const maxSequence = 256

// KeyEffect is what some input does to the screen.
type KeyEffect int

// If the input has several effects, the latest in this list counts.
const (
	// Reply is not a key, but the terminal's answer to a query or a mouse movement.
	Reply KeyEffect = iota
	Write
	// Browse may bring earlier output back into view.
	Browse
	Submit
)

// Draft tracks what the person has typed since their last Enter. In doubt, it counts as not empty.
type Draft struct {
	length int
	// unsure is set after a key that may have added any amount of text, such as Up or a paste.
	unsure bool
	// continued is set after a backslash, which makes Enter start a new line.
	continued, inPaste bool
	unfinished         []byte
}

func (d *Draft) Empty() bool { return d.length == 0 && !d.unsure && !d.inPaste }

// Input tracks keys that go to the prompt.
func (d *Draft) Input(input []byte) (effect KeyEffect) {
	input, d.unfinished = append(d.unfinished, input...), nil
	for len(input) > 0 {
		key, complete := nextKey(input)
		// A lone escape is a key, except in a paste.
		if !complete && (len(key) > 1 || d.inPaste) && len(key) < maxSequence {
			d.unfinished = bytes.Clone(key)
			break
		}
		effect, input = max(effect, d.press(toLegacyKey(string(key)))), input[len(key):]
	}
	return effect
}

// DialogInput tracks keys that go to a dialog, which leave the draft unchanged.
func (d *Draft) DialogInput(input []byte) KeyEffect {
	before := *d
	effect := d.Input(input)
	d.length, d.unsure, d.continued = before.length, before.unsure, before.continued
	return effect
}

func (d *Draft) press(key string) KeyEffect {
	const ctrlC, ctrlU, backspace = "\x03", "\x15", "\x7f"
	switch {
	case d.inPaste || key == ansi.BracketedPasteStart:
		d.inPaste, d.unsure, d.continued = key != ansi.BracketedPasteEnd, true, false
	case strings.HasPrefix(key, "\x1b[<6"), key == "\x1b[5~", key == "\x1b[6~", key == "\x1b", key == "\x0f", key == "\x0c":
		return Browse // the wheel, a page key, Escape, Ctrl-O or Ctrl-L
	case isReply(key):
		return Reply
	case key == "\r" && !d.continued:
		d.length, d.unsure = 0, false
		return Submit
	case key == ctrlC, key == ctrlU && !d.unsure:
		d.length, d.unsure, d.continued = 0, false, false
	case key == backspace, key == "\b":
		d.length, d.continued = max(d.length-1, 0), false
	case key == "\x1b[Z", key == "\x1a": // Shift-Tab and Ctrl-Z add no text.
	case key[0] >= ' ':
		d.length, d.continued = d.length+1, key == `\`
	default:
		d.unsure, d.continued = true, false
		return Browse
	}
	return Write
}

func nextKey(input []byte) (key []byte, complete bool) {
	if input[0] != ansi.ESC {
		_, size := utf8.DecodeRune(input)
		return input[:size], utf8.FullRune(input)
	}
	switch {
	case len(input) > 2 && input[1] == 'O':
		return input[:3], true
	case len(input) == 2 && input[1] != '[' && input[1] != ansi.ESC:
		return input, true // a key with Alt
	}
	_, _, size, state := ansi.DecodeSequence(input, ansi.NormalState, nil)
	if size == 1 && len(input) > 1 && input[1] == '\r' {
		size = 2
	}
	return input[:max(size, 1)], state == ansi.NormalState
}

func isReply(key string) bool {
	body, isCSI := strings.CutPrefix(key, "\x1b[")
	if !isCSI {
		return key == "" || len(key) > 2 && key[0] == ansi.ESC && strings.IndexByte("]P_", key[1]) >= 0
	}
	return body != "" && (strings.IndexByte("<?>", body[0]) >= 0 || strings.IndexByte("IORnty", body[len(body)-1]) >= 0)
}

// toLegacyKey converts a key of the kitty protocol or of modifyOtherKeys to what a plain terminal sends. It
// returns "" for a release or a lone modifier.
func toLegacyKey(key string) string {
	const shift, ctrl, locks, privateUse = 1, 4, 64 | 128, 0xe000
	body, isCSI := strings.CutPrefix(key, "\x1b[")
	fields := append(strings.Split(strings.TrimRight(body, "u~"), ";"), "", "")
	switch {
	case isCSI && strings.HasSuffix(body, "~") && fields[0] == "27":
		fields[0] = fields[2]
	case !isCSI || !strings.HasSuffix(body, "u") || body[0] == '?':
		return key
	}
	number := func(field string) int {
		digits, _, _ := strings.Cut(field, ":")
		n, _ := strconv.Atoi(digits)
		return n
	}
	code, modifiers := number(fields[0]), max(number(fields[1])-1, 0)&^locks
	switch {
	case strings.HasSuffix(fields[1], ":3"), code >= privateUse+0x61 && code <= privateUse+0x6e:
		return ""
	case modifiers == 0, modifiers == shift && code >= ' ':
		return string(rune(code))
	case modifiers == shift && code == '\t':
		return "\x1b[Z"
	case modifiers == ctrl && code >= 'a' && code <= 'z':
		return string(rune(code - 'a' + 1))
	}
	return "\n" // It may have added text, as Shift-Enter does.
}

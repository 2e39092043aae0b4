package terminal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

const (
	escape = 0x1b
	cancel = 0x18 // aborts a partial sequence

	// maxSequence bounds the bytes kept of one control sequence; a longer one sets no mode.
	maxSequence = 128
	// maxKeyboardDepth bounds the kitty keyboard stack, whose oldest entries terminals drop too.
	maxKeyboardDepth = 16
)

// privateMode is a DEC private mode that a program may leave changed.
type privateMode struct {
	number    int
	defaultOn bool
}

// privateModes is an array so that it costs nothing at start-up. A mode's index is its bit.
var privateModes = [...]privateMode{
	{1, false}, {5, false}, {7, true}, {66, false}, // cursor keys, reverse video, wrap, keypad
	{9, false}, {1000, false}, {1002, false}, {1003, false}, // mouse events
	{1005, false}, {1006, false}, {1015, false}, {1016, false}, // mouse encodings
	{1004, false}, {1007, false}, {2004, false}, // focus, wheel as arrows, bracketed paste
	{2031, false}, {2048, false}, // reports of theme and size
}

// persistentModes are those that programs set once and keep.
type persistentModes struct {
	flipped   uint32 // the private modes that are not at their default
	alternate int    // the mode that entered the alternate screen
	keypad    bool
	otherKeys int // the level of modifyOtherKeys
	// Each screen has its own kitty keyboard stack.
	mainKeyboard, alternateKeyboard keyboard
}

// frameModes change with every frame. Undoing one that is off does no harm.
type frameModes struct {
	synchronized, hiddenCursor, shapedCursor, scrollRegion bool
	style                                                  style
}

// keyboard is a stack of kitty keyboard flags. Entry 0 holds those in force with nothing pushed.
type keyboard struct {
	flags [maxKeyboardDepth + 1]uint8
	depth int
}

type parserState int

const (
	inText parserState = iota
	inEscape
	inControl
	inString
)

// modes parses a program's output to track what it has switched on.
type modes struct {
	persistentModes
	frameModes
	state    parserState
	sequence [maxSequence]byte
	length   int
}

// track reads the next piece of output. Sequences may be split anywhere.
func (m *modes) track(output []byte) { m.scan(output, func([]byte, byte) {}) }

// scan is like track, and also passes each control sequence to seen. A string's final byte is given as BEL.
func (m *modes) scan(output []byte, seen func(body []byte, final byte)) {
	for i := 0; i < len(output); i++ {
		if m.state == inText {
			skip := bytes.IndexByte(output[i:], escape)
			if skip < 0 {
				return
			}
			i += skip
		}
		b := output[i]
		if m.state == inString && (b == escape || b == '\a') {
			seen(m.sequence[:m.length], '\a')
		}
		switch {
		case b == escape:
			m.state, m.length = inEscape, 0
		case b == cancel, b == '\a' && m.state == inString:
			m.state = inText
		case b < ' ':
		case m.state == inEscape:
			m.escaped(b)
		case b >= '@' && m.state == inControl:
			m.state = inText
			if m.length < maxSequence {
				m.control(m.sequence[:m.length], b)
				seen(m.sequence[:m.length], b)
			}
		case m.length < maxSequence:
			m.sequence[m.length] = b
			m.length++
		}
	}
}

func (m *modes) escaped(b byte) {
	m.state = inText
	switch b {
	case '[':
		m.state = inControl
	case ']', 'P', '_', '^', 'X':
		m.state = inString
	case '=', '>':
		m.keypad = b == '='
	case 'c':
		*m = modes{}
	}
}

// control applies the sequence ESC [ body final.
func (m *modes) control(body []byte, final byte) {
	var prefix byte
	if len(body) > 0 && body[0] >= '<' {
		prefix, body = body[0], body[1:]
	}
	first, rest := parameter(body)
	second, _ := parameter(rest)
	switch {
	case prefix == 0 && final == 'm':
		m.style = m.style.with(body)
	case prefix == 0 && final == 'r':
		m.scrollRegion = first > 1 || second != 0
	case prefix == 0 && final == 'q' && bytes.HasSuffix(body, []byte(" ")):
		m.shapedCursor = first != 0
	case prefix == '?' && (final == 'h' || final == 'l'):
		for len(body) > 0 {
			first, body = parameter(body)
			m.setPrivate(first, final == 'h')
		}
	case prefix == '>' && (final == 'm' || final == 'n') && (first == 4 || len(body) == 0): // modifyOtherKeys
		m.otherKeys = second
	case final == 'u' && m.alternate != 0:
		m.alternateKeyboard.apply(prefix, first, second)
	case final == 'u':
		m.mainKeyboard.apply(prefix, first, second)
	}
}

// parameter splits the first number, which is 0 when left out, from a list.
func parameter(list []byte) (number int, rest []byte) {
	const largest = 1 << 16
	for i, b := range list {
		if b < '0' || b > '9' {
			return number, list[i+1:]
		}
		number = min(number*10+int(b-'0'), largest)
	}
	return number, nil
}

func (m *modes) setPrivate(number int, on bool) {
	switch number {
	case 25:
		m.hiddenCursor = !on
	case 2026:
		m.synchronized = on
	case 47, 1047, 1049:
		m.alternate = 0
		if on {
			m.alternate = number
		}
	default:
		i := slices.IndexFunc(privateModes[:], func(mode privateMode) bool { return mode.number == number })
		if i < 0 {
			return
		}
		m.flipped &^= 1 << i
		if on != privateModes[i].defaultOn {
			m.flipped |= 1 << i
		}
	}
}

func (k *keyboard) apply(prefix byte, value, how int) {
	flags := uint8(value)
	switch {
	case prefix == '>':
		k.depth = min(k.depth+1, maxKeyboardDepth)
		k.flags[k.depth] = flags
	case prefix == '<':
		k.depth = max(k.depth-max(value, 1), 0)
		clear(k.flags[k.depth+1:])
	case prefix == '=' && how == 2:
		k.flags[k.depth] |= flags
	case prefix == '=' && how == 3:
		k.flags[k.depth] &^= flags
	case prefix == '=':
		k.flags[k.depth] = flags
	}
}

// undo returns what switches off everything that is on: nothing, if the program cleaned up.
func (m *modes) undo() string {
	s := when(m.state != inText, string(rune(cancel))) + when(m.synchronized, "\x1b[?2026l")
	if m.alternate != 0 {
		s += m.alternateKeyboard.undo() + fmt.Sprintf("\x1b[?%dl", m.alternate)
	}
	return s + m.mainKeyboard.undo() + m.private(true) +
		when(m.keypad, "\x1b>") +
		when(m.otherKeys != 0, "\x1b[>4m") +
		when(m.scrollRegion, "\x1b7\x1b[r\x1b8") + // resetting the region would move the cursor
		when(m.style != 0, "\x1b[m") +
		when(m.shapedCursor, "\x1b[0 q") +
		when(m.hiddenCursor, "\x1b[?25h")
}

// undoAnyFrame returns an undo sequence that stays correct until a persistent mode changes.
func (m *modes) undoAnyFrame() string {
	worst := modes{persistentModes: m.persistentModes, frameModes: frameModes{true, true, true, true, foreground}, state: inEscape}
	return worst.undo()
}

// redo returns what switches the modes back on after an undo, except those that every frame sets.
func (m *modes) redo() string {
	s := m.mainKeyboard.redo()
	if m.alternate != 0 {
		s += fmt.Sprintf("\x1b[?%dh", m.alternate) + m.alternateKeyboard.redo()
	}
	return s + m.private(false) +
		when(m.keypad, "\x1b=") +
		when(m.otherKeys != 0, fmt.Sprintf("\x1b[>4;%dm", m.otherKeys)) +
		when(m.hiddenCursor, "\x1b[?25l")
}

// partialSequence returns the start of the sequence in progress, so that a new terminal can parse its rest.
func (m *modes) partialSequence() string {
	return when(m.state == inEscape, "\x1b") +
		when(m.state == inControl, "\x1b["+string(m.sequence[:m.length])) +
		when(m.state == inString, "\x1b]999;") // a command that no terminal implements
}

// private moves each flipped mode to its default, or away from it.
func (m *modes) private(toDefault bool) string {
	var s strings.Builder
	for i, mode := range privateModes {
		if m.flipped&(1<<i) == 0 {
			continue
		}
		final := 'l'
		if mode.defaultOn == toDefault {
			final = 'h'
		}
		fmt.Fprintf(&s, "\x1b[?%d%c", mode.number, final)
	}
	return s.String()
}

func (k *keyboard) undo() string {
	return when(k.depth > 0, fmt.Sprintf("\x1b[<%du", k.depth)) + when(k.flags[0] != 0, "\x1b[=0u")
}

func (k *keyboard) redo() string {
	var s strings.Builder
	s.WriteString(when(k.flags[0] != 0, fmt.Sprintf("\x1b[=%du", k.flags[0])))
	for _, flags := range k.flags[1 : k.depth+1] {
		fmt.Fprintf(&s, "\x1b[>%du", flags)
	}
	return s.String()
}

func when(on bool, sequence string) string {
	if on {
		return sequence
	}
	return ""
}

// style is the set of text attributes in force. Programs end them one by one as often as all at
// once, so a single flag could not tell whether they cleaned up.
type style uint16

const (
	weight style = 1 << iota
	italic
	underline
	blink
	inverse
	concealed
	struck
	foreground
	background
)

// with returns the style after the parameters of an SGR sequence.
func (s style) with(list []byte) style {
	for skip, more := 0, true; more; {
		var field []byte
		field, list, more = bytes.Cut(list, []byte(";"))
		if skip > 0 {
			skip--
			continue
		}
		code, detail := parameter(field)
		attribute, on := attributeOf(code)
		switch {
		case code == 0:
			s = 0
		case on && string(field) != "4:0":
			s |= attribute
		default:
			s &^= attribute
		}
		if (code == 38 || code == 48 || code == 58) && detail == nil {
			skip = 2 // 5;index
			if model, _ := parameter(list); model == 2 {
				skip = 4 // 2;red;green;blue
			}
		}
	}
	return s
}

func attributeOf(code int) (attribute style, on bool) {
	switch {
	case code == 1, code == 2, code == 22:
		return weight, code < 22
	case code == 3, code == 23:
		return italic, code < 22
	case code == 4, code == 21, code == 24:
		return underline, code < 22
	case code == 5, code == 6, code == 25:
		return blink, code < 22
	case code == 7, code == 27:
		return inverse, code < 22
	case code == 8, code == 28:
		return concealed, code < 22
	case code == 9, code == 29:
		return struck, code < 22
	case code/10 == 3, code/10 == 9:
		return foreground, code != 39
	case code/10 == 4, code/10 == 10:
		return background, code != 49
	}
	return 0, false
}

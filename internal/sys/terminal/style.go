package terminal

import "bytes"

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

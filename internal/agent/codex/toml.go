package codex

import (
	"strings"

	"reanchor/internal/agent"
)

// elements splits an inline TOML array or table into the text of its elements. Keeping the text preserves the
// user's values, including fields that only a newer Codex knows.
func elements(value string) []string {
	var found []string
	var element strings.Builder
	depth := 0
	for value != "" {
		token := nextToken(value)
		value = value[len(token):]
		if token == "]" || token == "}" {
			depth--
		}
		switch {
		case token[0] == '#':
		case depth == 0, depth == 1 && token == ",":
			if text := strings.TrimSpace(element.String()); text != "" {
				found = append(found, text)
			}
			element.Reset()
		default:
			element.WriteString(token)
		}
		if token == "[" || token == "{" {
			depth++
		}
	}
	return found
}

// nextToken returns the string, the comment or else the byte that text starts with.
func nextToken(text string) string {
	if text[0] == '#' {
		comment, _, _ := strings.Cut(text, "\n")
		return comment
	}
	for _, delimiter := range []string{`"""`, `'''`, `"`, `'`} {
		if !strings.HasPrefix(text, delimiter) {
			continue
		}
		for i := len(delimiter); i < len(text); i++ {
			if text[i] == '\\' && delimiter[0] == '"' {
				i++
			} else if strings.HasPrefix(text[i:], delimiter) && !strings.HasPrefix(text[i+1:], delimiter) {
				return text[:i+len(delimiter)]
			}
		}
		return text
	}
	return text[:1]
}

func cutAssignment(text string) (key, value string) {
	key, value, _ = strings.Cut(text, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// tomlString quotes text. JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
func tomlString(text string) string {
	return strings.ReplaceAll(agent.QuoteJSON(text), "\x7f", `\u007f`)
}

// statements splits TOML at the line ends that are outside any string or array.
func statements(config string) (found []string) {
	start, depth := 0, 0
	for at := 0; at < len(config); {
		token := nextToken(config[at:])
		at += len(token)
		switch token {
		case "[", "{":
			depth++
		case "]", "}":
			depth--
		}
		if token == "\n" && depth == 0 || at == len(config) {
			found, start = append(found, config[start:at]), at
		}
	}
	return found
}

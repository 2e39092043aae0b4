package redact

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// A hint is how strongly a name suggests that its value is a secret.
type hint int

const (
	hintNone     hint = iota
	hintWeak          // key, auth: only a value that looks generated
	hintToken         // any value but a short word, since parsers and language models have tokens too
	hintPassword      // any literal
)

// maxValue bounds how much of a value is examined, so that one long line costs linear time.
const maxValue = 4096

// assignments finds the values of secret-like names in NAME=value, name: value,
// JSON, query strings, XML elements and --flag value.
func assignments(s, lower string) []span {
	if !text.ContainsAny(lower, "pass", "pwd", "secret", "token", "key", "auth", "credential", "sig") {
		return nil
	}
	var spans []span
	for i := 0; i < len(s); {
		end := skip(s, i, isName)
		if end == i {
			i++
			continue
		}
		name := span{i, end}
		i = end
		if h := hintOf(s[name.start:end], lower[name.start:end]); h != hintNone {
			if value, ok := secretAfter(s, name, h); ok {
				spans, i = append(spans, value), value.end
			}
		}
	}
	return spans
}

func hintOf(name, lower string) hint {
	lower = strings.TrimRight(lower, "0123456789_")
	endsWith := func(word string) bool {
		i := len(lower) - len(word)
		if !strings.HasSuffix(lower, word) {
			return false
		}
		return i == 0 || !isLetter(name[i-1]) || isLower(name[i-1]) && isUpper(name[i])
	}
	switch {
	case strings.HasPrefix(lower, "--no-"), lower == "pwd" && name != "Pwd":
		return hintNone
	case text.HasAnySuffix(lower, "password", "passwd", "passphrase", "secret", "requirepass", "storepass", "sshpass"),
		endsWith("pwd"), endsWith("pass") && lower != "pass" && !some(name, isLower), lower == "--pass":
		return hintPassword
	case text.HasAnySuffix(lower, "token", "secret_key_base"):
		return hintToken
	case strings.HasSuffix(lower, "key"):
		owner := strings.TrimRight(strings.TrimSuffix(lower, "key"), "_-")
		if text.HasAnySuffix(owner, "api", "secret", "access", "private", "signing", "encryption", "master", "account", "license", "auth") {
			return hintToken
		}
		if endsWith("key") && !text.HasAnySuffix(owner, "public", "pub", "cache", "idempotency") {
			return hintWeak
		}
	case slices.ContainsFunc([]string{"pass", "auth", "credential", "credentials", "sig", "signature", "secrets", "tokens"}, endsWith):
		return hintWeak
	}
	return hintNone
}

// secretAfter returns the value that is given to the name, if it is a literal secret.
func secretAfter(s string, name span, h hint) (span, bool) {
	word := s[name.start:name.end]
	flag := strings.HasPrefix(word, "--") || word[0] == '-' && name.start > 0 && isBlank(s[name.start-1])
	at := name.end
	for _, closer := range []string{`\`, `"`, `'`, "]"} {
		if strings.HasPrefix(s[at:], closer) {
			at += len(closer)
		}
	}
	at = skip(s, at, isBlank)
	operator := operatorAt(s, at)
	start := skip(s, at+len(operator), isBlank)
	tight := operator == "=" && at == name.end // no space before the "="
	switch {
	case operator == ">":
		end := skip(s, start, func(c byte) bool { return c != '<' && c != '\n' && c != '>' })
		return span{start, end}, strings.HasPrefix(s[end:], "</"+word) && !isPlaceholder(s[start:end]) && looksSecret(s[start:end], h)
	case operator == "" && (!flag || at == name.end || !isBlank(s[name.end])), tight && start > at+1:
		return span{}, false
	}
	window := s[:min(len(s), start+maxValue)]
	value, quoted := valueAt(window, start)
	text := s[value.start:value.end]
	if isPlaceholder(text) {
		return span{}, false
	}
	candidate := !isCommonWord(text) && (h > hintWeak || looksGenerated(text))
	var secret bool
	switch {
	case operator == "":
		secret = candidate && text[0] != '-'
	case flag || tight && !some(word, isLower): // shell syntax
		secret = candidate && (quoted || !isCall(text))
	case quoted:
		secret = looksSecret(text, h) && !isLabel(text)
	case tight && name.start > 0 && (s[name.start-1] == '?' || s[name.start-1] == '&'):
		secret = h > hintWeak || looksSecret(text, hintToken)
	default:
		lead := s[skipBack(s, name.start, func(c byte) bool { return isBlank(c) || c == '+' || c == '-' }):name.start]
		startsLine := name.start == len(lead) || s[name.start-len(lead)-1] == '\n'
		next := skip(s, value.end, isBlank)
		endsLine := next == len(s) || strings.IndexByte("\r\n#", s[next]) >= 0
		trimmed := strings.TrimRight(text, ",)}")
		alone := len(trimmed) == len(text) && (tight || startsLine && endsLine)
		secret = operator != ":=" && looksSecret(trimmed, h) && !isCode(trimmed, alone)
		return span{value.start, value.start + len(trimmed)}, secret
	}
	if secret && value.end == len(window) {
		value, _ = valueAt(s, start)
	}
	return value, secret
}

func operatorAt(s string, i int) string {
	if strings.HasPrefix(s[i:], "==") || strings.HasPrefix(s[i:], "::") {
		return ""
	}
	for _, operator := range []string{":=", "=>", "=", ":", ">"} {
		if strings.HasPrefix(s[i:], operator) {
			return operator
		}
	}
	return ""
}

// looksSecret is stricter the weaker the hint is.
func looksSecret(value string, h hint) bool {
	switch h {
	case hintPassword:
		return len(value) >= 3 && !isCommonWord(value)
	case hintToken:
		mixed := some(value, isDigit) && some(value, isLetter)
		return !strings.Contains(value, " ") && (len(value) >= 16 || len(value) >= 6 && mixed)
	default:
		return looksGenerated(value)
	}
}

// looksGenerated reports whether value has a long run of mixed letters and digits.
func looksGenerated(value string) bool {
	const minRun, minChanges = 16, 4
	run, changes := 0, 0
	for i := range len(value) {
		if !isAlnum(value[i]) && value[i] != '+' {
			run, changes = 0, 0
			continue
		}
		run++
		if run > 1 && isDigit(value[i]) != isDigit(value[i-1]) {
			changes++
		}
		if run >= minRun && changes >= minChanges {
			return true
		}
	}
	return false
}

// isCommonWord reports whether value is a keyword, type or short word that is common in code and prose.
func isCommonWord(value string) bool {
	const words = " true false yes no on off none null nil undefined string str bytes int bool boolean number any text" +
		" required optional write read inherit flag option is and or to the a for with in "
	return len(value) < 10 && (len(value) == 1 || strings.Contains(words, " "+text.LowerASCII(value)+" "))
}

// isLabel recognises messages and constants that name a secret: "Enter your password", "API_TOKEN".
func isLabel(value string) bool {
	lower := text.LowerASCII(value)
	names := text.ContainsAny(lower, "password", "secret", "token", "key")
	constant := all(value, isName) && !some(value, isLower) && !some(value, isDigit)
	return names && (constant || strings.Contains(value, " ")) || value[0] == ' '
}

func isCall(value string) bool {
	end := skip(value, 0, func(c byte) bool { return isDotted(c) || c == ':' || c == '?' || c == '>' })
	return end > 0 && end < len(value) && strings.IndexByte("([{<", value[end]) >= 0
}

// isCode reports whether an unquoted value is an expression. A bare word is a
// variable, unless it stands alone as in a configuration file.
func isCode(value string, alone bool) bool {
	switch {
	case isCall(value) || strings.IndexByte("([{<*/~", value[0]) >= 0:
		return true
	case looksGenerated(value):
		return false
	case !all(value, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' }):
		return !alone && !some(value, isDigit)
	case strings.Contains(value, "."):
		return true
	case some(value, isDigit):
		return false
	}
	return !alone || text.ContainsAny(text.LowerASCII(value), "pass", "pwd", "secret", "token", "key", "_")
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func isAlnum(c byte) bool { return isLetter(c) || isDigit(c) }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isName(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func isDotted(c byte) bool { return isName(c) || c == '.' }

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// skip returns the end of the run of bytes in class that starts at i.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of bytes in class that ends at i.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

func all(s string, class func(byte) bool) bool { return skip(s, 0, class) == len(s) }

func some(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}

// valueAt returns the extent of the shell-like word at i, without its quotes.
// The quotes may be escaped, as in JSON inside a string.
func valueAt(s string, i int) (value span, quoted bool) {
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		if !strings.HasPrefix(s[i:], quote) {
			continue
		}
		start := i + len(quote)
		end := start
		for end < len(s) && s[end] != '\n' && s[end] != '\r' && !strings.HasPrefix(s[end:], quote) {
			if quote == `"` && (strings.HasPrefix(s[end:], `\"`) || strings.HasPrefix(s[end:], `\\`)) {
				end++
			}
			end++
		}
		return span{start, end}, true
	}
	end := skip(s, i, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`;&|\\", c) < 0 })
	return span{i, end}, false
}

// isPlaceholder reports whether value only refers to a secret, or is masked already.
func isPlaceholder(value string) bool {
	if value == "" || strings.HasPrefix(value, mask) || strings.Trim(value, "*.") == "" {
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok {
		name = strings.TrimRight(name, ",)")
		variable := all(name, isDotted) && (!some(name, isDigit) || !some(name, isLower))
		return variable || name[0] == '{' || name[0] == '('
	}
	last := value[len(value)-1]
	switch value[0] {
	case '{':
		return last == '}' || len(value) < 3 || value[1] == '{'
	case '%':
		return last == '%' || len(value) == 2 || value[1] == '('
	}
	return value[0] == '<' && last == '>'
}

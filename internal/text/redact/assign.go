package redact

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// namedSecrets finds the values of names that suggest a secret, in configuration, code, command lines and sentences.
func namedSecrets(s, lower string) []span {
	if !hasSecretWord(lower) {
		return nil
	}
	var spans []span
	for i := 0; i < len(s); {
		end := skip(s, i, isName)
		if end == i {
			i++
			continue
		}
		name := nameAt(s, lower, span{i, end})
		i = end
		if name.hint == hintNone {
			continue
		}
		if value, found := name.value(s); found {
			spans, i = append(spans, value), value.end
		} else {
			spans = slices.Concat(spans, name.valuesOfPair(s), name.blockLines(s))
		}
	}
	return spans
}

// value returns the secret that is given to the name, in one of the forms that have a single value.
func (n secretName) value(s string) (span, bool) {
	if strings.HasSuffix(s[:dottedStart(s, n.start)], "${") {
		return n.expansionDefault(s)
	}
	for _, form := range [...]func(secretName, string) (span, bool){
		secretName.assigned, secretName.element, secretName.initializer, secretName.compared, secretName.fallback,
		secretName.argument, secretName.afterBlank, secretName.inSentence,
	} {
		if value, found := form(n, s); found {
			return value, true
		}
	}
	return span{}, false
}

// afterClosers returns where the text goes on after the name, its closing quote and bracket, and any blanks.
func (n secretName) afterClosers(s string) int {
	at := n.end
	for _, closer := range []string{`\`, `"`, `'`, "`", "]", "**"} {
		at, _ = after(s, at, closer)
	}
	return skip(s, at, isBlank)
}

func operatorAt(s string, i int) string {
	for _, operator := range []string{":::=", "::=", "==", "::", ":=", "?=", "??=", "||=", ".=", "=>", "<-", "=", ":"} {
		if strings.HasPrefix(s[i:], operator) {
			return operator
		}
	}
	return ""
}

// assigned reads NAME=value, name: value, JSON, a query string and --flag value.
func (n secretName) assigned(s string) (span, bool) { return n.assignedTo(s, n, false) }

// assignedTo reads the value of a key, which is the name or stands for it. isConfig is set if a bare word is no variable.
func (n secretName) assignedTo(s string, key secretName, isConfig bool) (span, bool) {
	word := s[key.start:key.end]
	flag := strings.HasPrefix(word, "--") || word[0] == '-' && key.start > 0 && isBlank(s[key.start-1])
	at := key.afterClosers(s)
	operator := operatorAt(s, at)
	start := skip(s, at+len(operator), isBlank)
	if _, isMarked := after(s, start, "&", "!!"); isMarked && operator == ":" { // YAML's anchor or tag
		if end := skip(s, start, func(c byte) bool { return c > ' ' }); !endsLine(s, end) {
			start = skip(s, end, isBlank)
		}
	}
	tight := operator == "=" && at == key.end // no space before the "="
	switch {
	case operator == "==", operator == "::", tight && start > at+1:
		return span{}, false
	case operator == "" && (!flag || at == key.end || !isBlank(s[key.end])):
		return span{}, false
	}
	window := s[:min(len(s), start+maxValue)]
	value, quoted := valueAt(window, start)
	written := s[value.start:value.end]
	if isPlaceholder(written) || n.isQuantity(written) {
		return span{}, false
	}
	candidate := !isCommonWord(written) && (n.hint > hintWeak || looksGenerated(written))
	var secret bool
	switch {
	case operator == "":
		secret = candidate && written[0] != '-'
	case flag || tight && !some(word, isLower): // shell syntax
		secret = candidate && (quoted || !isCall(written))
	case quoted:
		secret = n.isSecretLiteral(written)
	case tight && key.start > 0 && (s[key.start-1] == '?' || s[key.start-1] == '&'):
		secret = n.hint > hintWeak || looksSecret(written, hintToken)
	default:
		return n.bareValue(window, key, operator, value, isConfig || tight)
	}
	if secret && value.end == len(window) {
		value, _ = valueAt(s, start)
	}
	return value, secret
}

// bareValue judges a value without quotes, which in code is an expression.
func (n secretName) bareValue(s string, key secretName, operator string, value span, isConfig bool) (span, bool) {
	keyStart := key.start
	if operator == ":" { // Code does not put a colon after a dotted name.
		keyStart = dottedStart(s, key.start)
	}
	isFirst := startsLine(s, keyStart)
	if end := skip(s, value.end, func(c byte) bool { return c > ' ' && !isQuote(c) }); isFirst && endsLine(s, end) && s[end-1] != ';' {
		value.end = end // Outside a shell, the value may have & or | in it.
	}
	written := strings.TrimRight(s[value.start:value.end], ",)}")
	if written == "" || operator == ":=" && !isConstant(key.word) || n.isQuantity(written) {
		return span{}, false
	}
	isWhole := value.start+len(written) == value.end
	alone := isConfig && (isWhole || key != n) || isWhole && isFirst && endsLine(s, value.end)
	if operator == ":" && n.hint > hintWeak && n.isWriters(s) {
		alone, n.hint = true, hintPassword
	}
	return span{value.start, value.start + len(written)}, looksSecret(written, n.hint) && !isCode(written, alone, n.hint)
}

// element reads <name>value</name>.
func (n secretName) element(s string) (span, bool) {
	start, isTag := after(s, n.end, ">")
	if !isTag {
		return span{}, false
	}
	start, _ = nextLine(s, start)
	end := skip(s, start, func(c byte) bool { return strings.IndexByte("<>\r\n", c) < 0 })
	closing, _ := nextLine(s, end)
	return span{start, end}, strings.HasPrefix(s[closing:], "</"+s[n.start:n.end]) && n.isSecretLiteral(s[start:end])
}

// blockLines reads the lines below YAML's `name: |` or `name:`, as far as they are indented like the first.
func (n secretName) blockLines(s string) (lines []span) {
	at, isKey := after(s, n.afterClosers(s), ":")
	at, isBlock := after(s, skip(s, at, isBlank), "|-", "|+", "|", ">-", ">+", ">")
	indent := n.start - skipBack(s, n.start, isBlank)
	isPlain := !isBlock && n.hint == hintPassword && startsLine(s, n.start)
	for isKey && (isBlock || isPlain) {
		start, found := nextLine(s, at)
		at = skip(s, start, func(c byte) bool { return c > ' ' })
		if line := s[start:at]; !found || !endsLine(s, at) || start-skipBack(s, start, isBlank) <= indent || strings.HasSuffix(line, ":") {
			break
		} else if n.isSecretLiteral(line) && (isBlock || !isCode(line, true, n.hint)) {
			lines = append(lines, span{start, at})
		}
	}
	return lines
}

// valuesOfPair reads a name that is itself a value, and has the secret under a key such as "value" or "default": a
// container's variable, an XML property, `--name X --value Y`. A diff has two such values.
func (n secretName) valuesOfPair(s string) (values []span) {
	const maxDistance = 300
	if !n.isSubject(s) {
		return nil
	}
	values = n.valuesBetween(s, n.end, min(len(s), n.end+maxDistance))
	from := max(0, n.start-maxDistance)
	if opening := max(strings.LastIndex(s[from:n.start], "- "), strings.LastIndexAny(s[from:n.start], "{<")); values == nil && opening >= 0 {
		values = n.valuesBetween(s, from+opening+1, n.start) // The item may have its value before its name.
	}
	return values
}

func (n secretName) valuesBetween(s string, at, limit int) (values []span) {
	for at < limit {
		end := skip(s, at, isName)
		if end == at {
			if _, endsPair := after(s, at, "}", ")", ";", "&&", "/>", "\n\n", "\n@@"); endsPair || s[at] == '>' && !strings.HasPrefix(s[n.end:], "<") {
				break
			}
			at++
			continue
		}
		key, isClosingTag := secretName{span{at, end}, s[at:end], n.hint}, s[at-1] == '/'
		word := strings.TrimLeft(text.LowerASCII(key.word), "-")
		at = end
		if text.InList(word, "name key id variable parameterkey", ' ') && !isClosingTag {
			break // Another pair begins.
		}
		if !text.InList(word, "value default defaultvalue parametervalue", ' ') && !text.InList(key.word, "-b --body --secret-string", ' ') || isClosingTag {
			continue
		}
		value, found := n.assignedTo(s, key, isConstant(n.word))
		if !found {
			value, found = key.element(s)
		}
		if found {
			values, at = append(values, value), value.end
		}
	}
	return values
}

// isSubject reports whether the name says what a group of settings is about, and is no word of a sentence.
func (n secretName) isSubject(s string) bool {
	start := dottedStart(s, n.start)
	introducer := skipBack(s, start, func(c byte) bool { return isBlank(c) || isQuote(c) || strings.IndexByte(`\:=>`, c) >= 0 })
	if text.HasAnySuffix(text.LowerASCII(s[skipBack(s, introducer, isName):introducer]), "name", "key", "id", "variable", "set") && introducer < start {
		return true
	}
	isFirstArgument := start > 1 && isQuote(s[start-1]) && s[start-2] == '('
	at, isKey := after(s, n.afterClosers(s), ":")
	_, opensGroup := after(s, skip(s, at, isBlank), "\n", "\r\n", "{")
	return isFirstArgument || isKey && opensGroup
}

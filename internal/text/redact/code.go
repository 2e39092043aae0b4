package redact

import (
	"strings"

	"reanchor/internal/text"
)

// This file has the forms in which code gives a literal to a secret's name.

// literal returns the string at i, if it is a secret.
func (n secretName) literal(s string, i int) (span, bool) {
	value, found := literalAt(s, i)
	return value, found && n.isSecretLiteral(s[value.start:value.end])
}

// literalWord is like literal, for a place where a string with blanks is more likely a message.
func (n secretName) literalWord(s string, i int) (span, bool) {
	value, found := n.literal(s, i)
	return value, found && !some(s[value.start:value.end], isBlank) && strings.IndexByte("+,.;:)]-/", s[value.start]) < 0
}

// initializer reads an assignment that has more than the name, the operator and the string: a type, as in
// `apiKey: string = "x"`, a conversion, as in `secret = []byte("x")`, or a line break.
func (n secretName) initializer(s string) (span, bool) {
	at := afterType(s, n.afterClosers(s))
	operator := operatorAt(s, at)
	if operator == "" || operator == "==" || operator == "::" {
		return span{}, false
	}
	at = skip(s, at+len(operator), isBlank)
	if start, found := nextLine(s, at); found {
		value, isSecret := n.literalWord(s, start)
		return value, isSecret && !strings.HasPrefix(s[value.end+1:], ":") // That would be a nested key.
	}
	at, _ = after(s, at, "new ")
	open := skip(s[:min(len(s), at+maxName)], at, func(c byte) bool { return isDotted(c) || strings.IndexByte("[]:", c) >= 0 })
	if !strings.HasPrefix(s[open:], "(") {
		return n.literal(s, at)
	}
	if !text.InList(s[at:open], "[]byte String String::from Some SecretStr SecretBytes Secret Buffer.from Field", ' ') {
		n = n.withWeakHint() // Another function takes the name of the secret, or a prompt for it.
	}
	argument, _ := after(s, open+1, "default=")
	return n.literalWord(s, argument)
}

// afterType returns the position of the "=" that follows the type of a string at i, or else i.
func afterType(s string, i int) int {
	const maxType = 60
	rest := s[i:min(len(s), i+maxType)]
	end := strings.IndexAny(rest, "=\n\"(")
	if end <= 0 || rest[end] != '=' {
		return i
	}
	declared := strings.TrimSpace(rest[:end])
	if strings.HasPrefix(declared, "{ get;") || strings.HasPrefix(declared, "[") && strings.HasSuffix(declared, "]") {
		return i + end
	}
	declared = strings.TrimLeft(declared, "?!: ")
	first := declared[:skip(declared, 0, func(c byte) bool { return c != '|' && c != '[' && c != '<' && c != '\'' })]
	isOneType := !strings.ContainsAny(strings.TrimSpace(first), " ,);") && strings.LastIndexByte(declared, ',') <= strings.LastIndexAny(declared, "]>")
	if isOneType && text.ContainsAny(text.LowerASCII(declared), "str", "byte", "char", "text", "secret", "final", "u8") {
		return i + end
	}
	return i
}

// compared reads `password == "x"`.
func (n secretName) compared(s string) (span, bool) {
	at, found := after(s, n.afterClosers(s), "===", "!==", "==", "!=")
	if !found {
		return span{}, false
	}
	if n.hint < hintPassword {
		n = n.withWeakHint() // Parsers compare their tokens.
	}
	value, found := n.literalWord(s, skip(s, at, isBlank))
	return value, found && isMixed(s[value.start:value.end]) // A failed assertion is of no use without its values.
}

// fallback reads the value that code takes if a variable is not set, as in `env.DB_PASSWORD || "x"`.
func (n secretName) fallback(s string) (span, bool) {
	at, isCall := after(s, n.afterClosers(s), ")")
	if n.end < len(s) && isQuote(s[n.end]) && !isCall && !strings.Contains(s[n.end:at], "]") {
		return span{}, false // It is one of several names, as in `"password" or "token"`.
	}
	at, found := after(s, skip(s, at, isBlank), "||", "??", "?:", "or ", ".unwrap_or(", ".orElse(", ".getOrElse(", "| default(", "| default ")
	if !found && isCall && isConstant(n.word) { // Ruby's fetch takes a block.
		at, found = after(s, at, "{")
	}
	if !found {
		return span{}, false
	}
	return n.literalWord(s, skip(s, at, isBlank))
}

// expansionDefault reads ${NAME:-value} and Spring's ${name:value}.
func (n secretName) expansionDefault(s string) (span, bool) {
	start, found := after(s, n.end, ":-", ":=", ":")
	if !found {
		return n.fallback(s) // JavaScript's templates look the same.
	}
	if value, isQuoted := literalAt(s, start); isQuoted {
		return value, n.isSecretLiteral(s[value.start:value.end])
	}
	end := skip(s, start, func(c byte) bool { return c > ' ' && c != '}' && c != '{' })
	value := s[start:end]
	isOtherExpansion := value == "" || value[0] == '?' || value[0] == '+' || start == n.end+1 && all(value, func(c byte) bool { return isDigit(c) || c == ':' })
	return span{start, end}, strings.HasPrefix(s[end:], "}") && !isOtherExpansion && n.isSecretLiteral(value)
}

// argument reads `setPassword("x")`, and the argument after the name in `getenv("DB_PASSWORD", "x")`.
func (n secretName) argument(s string) (span, bool) {
	if at, isCalled := after(s, n.end, "("); isCalled {
		lower := text.LowerASCII(n.word)
		if !text.HasAnyPrefix(lower, "set", "with") && !text.InList(lower, "password apikey api_key", ' ') {
			n = n.withWeakHint() // Others take the name of a secret, or a prompt.
		}
		value, found := n.literalWord(s, at)
		return value, found && strings.HasPrefix(s[value.end+1:], ")")
	}
	quote := dottedStart(s, n.start) - 1
	at, hasNext := after(s, n.afterClosers(s), ",")
	if !hasNext || quote < 0 || !isQuote(s[quote]) || !strings.HasSuffix(s[:skipBack(s, quote, isSpace)], "(") {
		return span{}, false
	}
	at, _ = nextLine(s, at)
	value, found := n.literalWord(s, skip(s, at, isBlank))
	if !found {
		return span{}, false
	}
	// Without these tests, each list of names would be masked.
	written, isPlainWord := s[value.start:value.end], all(s[quote+1:n.end], isLower)
	isName := isConstant(written) && strings.Contains(written, "_") || strings.EqualFold(written, n.word)
	return value, !isName && (!isPlainWord || isMixed(written))
}

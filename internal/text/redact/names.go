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

// A secretName is a name in a text that suggests a secret.
type secretName struct {
	span
	word string
	hint hint
}

// nameAt judges the name with the word before it, as in "api key".
func nameAt(s, lower string, at span) secretName {
	word := s[at.start:at.end]
	name := secretName{at, word, hintOf(word, lower[at.start:at.end])}
	if name.hint == hintWeak && lower[at.start:at.end] == "key" {
		if owner, _ := wordBefore(s, at.start); hasSecretKey(owner) {
			name.word, name.hint = owner+" "+word, hintToken
		}
	}
	return name
}

func hasSecretKey(owner string) bool {
	return text.HasAnySuffix(owner, "api", "secret", "access", "private", "signing", "encryption", "master", "account", "license", "auth")
}

// withoutQualifier removes what follows the secret's own name in DB_PASSWORD_PROD or tokenValue.
func withoutQualifier(name, lower string) string {
	for _, qualifier := range []string{"prod", "production", "staging", "dev", "test", "live", "old", "new", "value", "b64", "base64", "hex"} {
		if rest, found := strings.CutSuffix(lower, qualifier); found && rest != "" && startsPart(name, len(rest)) {
			lower = rest
			break
		}
	}
	return strings.TrimRight(lower, "0123456789_-")
}

// startsPart reports whether a word of a compound name starts at i.
func startsPart(name string, i int) bool {
	return i == 0 || !isLetter(name[i-1]) || isLower(name[i-1]) && isUpper(name[i])
}

// partsOf returns the words of a compound name, in lower case.
func partsOf(name string) (parts []string) {
	for start, i := 0, 1; i <= len(name); i++ {
		if i == len(name) || startsPart(name, i) {
			parts, start = append(parts, strings.Trim(text.LowerASCII(name[start:i]), "_- ")), i
		}
	}
	return parts
}

func hintOf(name, lower string) hint {
	if !hasSecretWord(lower) {
		return hintNone
	}
	lower = withoutQualifier(name, lower)
	endsWith := func(word string) bool {
		return strings.HasSuffix(lower, word) && startsPart(name, len(lower)-len(word))
	}
	switch {
	case strings.HasPrefix(lower, "--no-"), lower == "pwd" && name != "Pwd":
		return hintNone
	case text.HasAnySuffix(lower, "password", "passwd", "passphrase", "secret", "requirepass", "storepass", "sshpass", "masterauth"),
		endsWith("pwd"), endsWith("psw"), endsWith("pw") && lower != "pw", endsWith("pass") && lower != "pass" && !some(name, isLower), lower == "--pass":
		return hintPassword
	case text.HasAnySuffix(lower, "token", "secret_key_base"):
		return hintToken
	case strings.HasSuffix(lower, "key"):
		owner := strings.TrimRight(strings.TrimSuffix(lower, "key"), "_-")
		if hasSecretKey(owner) {
			return hintToken
		}
		if endsWith("key") && !text.HasAnySuffix(owner, "public", "pub", "cache", "idempotency") {
			return hintWeak
		}
	case slices.ContainsFunc([]string{"pass", "auth", "credential", "credentials", "creds", "sig", "signature", "secrets", "tokens", "salt", "pat"}, endsWith):
		return hintWeak
	case text.ContainsAny(lower, "secret", "password", "apikey", "api_key"): // unless it is about the secret
		if !slices.ContainsFunc([]string{"id", "name", "arn", "ref", "version", "hash", "digest", "sha", "checksum", "path", "file"}, endsWith) {
			return hintWeak
		}
	}
	return hintNone
}

// hasSecretWord is a quick test for all that hintOf knows.
func hasSecretWord(lower string) bool {
	return text.ContainsAny(lower, "pass", "pw", "psw", "secret", "token", "key", "auth", "cred", "sig", "salt", "_pat")
}

// isCommonNoun reports whether the name is a word that ordinary messages use: `unexpected token "x1"`, `secret "db" not found`.
func (n secretName) isCommonNoun() bool {
	return text.InList(text.LowerASCII(n.word), "token secret", ' ')
}

// withWeakHint is for a place where only a value that looks generated counts.
func (n secretName) withWeakHint() secretName {
	n.hint = hintWeak
	return n
}

// isQuantity reports whether a value is a number that measures something, as in MAX_TOKEN=8192, and is no PIN.
func (n secretName) isQuantity(value string) bool {
	digits := digitsOf(value)
	if digits == 0 {
		return false
	}
	lower := text.LowerASCII(n.word)
	isMeasure := func(part string) bool {
		return text.InList(part, "max min maximum minimum num n count total limit len length per", ' ')
	}
	switch {
	case slices.ContainsFunc(partsOf(n.word), isMeasure):
		return true
	case strings.HasSuffix(lower, "token"): // Language models count them in millions.
		return digits < 10
	}
	return digits < 4 && !strings.Contains(lower, "password")
}

// isSecretLiteral judges a quoted value.
func (n secretName) isSecretLiteral(value string) bool {
	return !isPlaceholder(value) && !n.isQuantity(value) && looksSecret(value, n.hint) && !isLabel(value)
}

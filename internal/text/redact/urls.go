package redact

import (
	"strings"

	"reanchor/internal/text"
)

// urlSecrets finds the password in scheme://user:password@host, a token in the user's place, and the tokens in the
// address of a webhook.
func urlSecrets(s string, allAreWebhooks bool) (spans []span) {
	for at := 0; ; {
		i := strings.Index(s[at:], "://")
		if i < 0 {
			return spans
		}
		start := at + i + len("://")
		at = skip(s, start, func(c byte) bool { return c > ' ' && c != '/' && !isQuote(c) })
		spans = append(spans, userinfo(s, span{start, at})...)
		end := skip(s[:min(len(s), at+maxValue)], at, func(c byte) bool { return c > ' ' && !isQuote(c) })
		if allAreWebhooks || isInNotifyFlag(s, start) {
			hostEnd := skip(s[:end], start, func(c byte) bool { return c != '/' && c != '?' })
			spans = append(spans, tokenParts(s, span{hostEnd, end})...)
		} else if from := webhookStart(text.LowerASCII(s[start:end])); from >= 0 {
			spans = append(spans, tokenParts(s, span{max(at, start+from), end})...)
		}
	}
}

// isInNotifyFlag reports whether position i is in the argument of our own --notify, as the host's command line has it.
func isInNotifyFlag(s string, i int) bool {
	const flag = "--notify"
	from := max(0, i-maxName)
	at := strings.LastIndex(s[from:i], flag)
	if at < 0 {
		return false
	}
	argument, _ := valueAt(s[:i], from+at+len(flag)+1)
	return argument.end == i || strings.HasPrefix(s[argument.end:], `'\''`) // The last is a quote inside quotes.
}

func userinfo(s string, authority span) (spans []span) {
	start, end := authority.start, strings.LastIndexByte(s[authority.start:authority.end], '@')
	if end < 0 {
		return nil
	}
	user, password, _ := strings.Cut(s[start:start+end], ":")
	if looksGenerated(user) {
		spans = append(spans, span{start, start + len(user)})
	}
	if !isPlaceholder(password) {
		spans = append(spans, span{start + len(user) + 1, start + end})
	}
	return spans
}

// webhookStart returns the position after which an address, given without its scheme, is a webhook's secret, or -1.
func webhookStart(address string) int {
	host, _, _ := strings.Cut(address, "/")
	if text.HasAnyPrefix(host, "hooks.", "hook.", "hc-ping.", "api.telegram.") || strings.Contains(host, "webhook.") {
		return 0
	}
	for _, marker := range []string{"/api/webhooks/", "/webhook/"} {
		if i := strings.Index(address, marker); i >= 0 && !text.ContainsAny(address[:i], "/blob/", "/tree/", "/docs/") {
			return i
		}
	}
	return -1
}

// tokenParts returns the segments of a path, and the values of a query, that are no words and no short numbers.
func tokenParts(s string, within span) (spans []span) {
	const shortest, longestWord = 8, 20
	for at := within.start; at < within.end; at++ {
		end := skip(s[:within.end], at, func(c byte) bool { return isName(c) || c == '%' })
		part := s[at:end]
		if len(part) >= shortest && !strings.HasPrefix(s[end:], "=") && s[at-1] != '$' && s[at-1] != '{' {
			isRandom := isMixed(part) || looksRandom(part) || len(part) > longestWord && all(part, isAlnum)
			if isRandom {
				spans = append(spans, span{at, end})
			}
		}
		at = end
	}
	return spans
}

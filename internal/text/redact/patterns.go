package redact

import (
	"regexp"
	"strings"
	"sync"

	"reanchor/internal/text"
)

// A pattern is compiled only once a line holds one of its keywords.
// Its one group is the secret, perhaps in quotes.
type pattern struct {
	keywords []string
	regexp   func() *regexp.Regexp
}

var patterns = sync.OnceValue(func() []pattern {
	lazy := func(expr string, keywords ...string) pattern {
		return pattern{keywords, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })}
	}
	const (
		word    = `("[^"\n]+"|'[^'\n]+'|[^\s"';&|-][^\s"';&|]*)`
		options = `\b[^|;&\n]*?\s`
		colon   = `\\?["']?\]?\s*[:=,]\s*\\?["']?`
	)
	return []pattern{
		lazy(`(?i)authorization`+colon+`(?:basic|bearer|token|digest|negotiate|apikey|bot) +([^\s"'\\`+"`"+`]+)`, "authorization"),
		lazy(`(?i)authorization`+colon+`([\w+/=-]*\d[\w.+/=-]{6,})`, "authorization"),
		lazy(`(?i)\bbearer +([\w.~+/-]*\d[\w.~+/=-]{8,})`, "bearer "),
		lazy(`(?i)\bcookie\\?["']?: *\\?["']?([\w.-]+=[^"'\\\r\n]+)`, "cookie:", `cookie"`, "cookie'", `cookie\`),
		lazy(`\bcurl`+options+`(?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =])["']?[^\s:"']*:([^\s"']+)`, "curl "),
		lazy(`\bcurl`+options+`(?:-b|--cookie) +["']?[\w.-]+=([^\s"']+)`, "curl "),
		lazy(`\b(?:mysql|mariadb)\w*`+options+`-p`+word, "mysql", "mariadb"),
		lazy(`\b(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?)`+`(?:\s[^|;&\n]*?)??\s-p *`+word,
			"sshpass", " login ", "mongo"),
		lazy(`\bredis-cli`+options+`-a +`+word, "redis-cli"),
		lazy(`\b(?:configure|config) set +\S*(?i:secret|token|password|access_key) +`+word, "configure set", "config set"),
		lazy(`(?i)\b(?:identified by|(?:with|encrypted|login) password) +('[^'\n]+')`, "identified by", "password '"),
		lazy(`\blogin +\S+ +password +(\S+[\d\W]\S*?)(?:\s|$)`, "machine "),
	}
})

// patternMatches finds secrets by their position in a URL, a header or a command.
func patternMatches(s, lower string) []span {
	spans := userinfo(s)
	for _, p := range patterns() {
		if !text.ContainsAny(lower, p.keywords...) {
			continue
		}
		offset := 0
		for line := range strings.Lines(lower) {
			if text.ContainsAny(line, p.keywords...) {
				spans = append(spans, p.find(s, span{offset, offset + len(line)})...)
			}
			offset += len(line)
		}
	}
	return spans
}

func (p pattern) find(s string, line span) []span {
	var spans []span
	for _, m := range p.regexp().FindAllStringSubmatchIndex(s[line.start:line.end], -1) {
		value := span{line.start + m[2], line.start + m[3]}
		if c := s[value.start]; (c == '"' || c == '\'') && value.end-value.start > 2 {
			value = span{value.start + 1, value.end - 1}
		}
		if !isPlaceholder(s[value.start:value.end]) {
			spans = append(spans, value)
		}
	}
	return spans
}

// userinfo finds the password in scheme://user:password@host, or a token in the user's place.
func userinfo(s string) []span {
	var spans []span
	for at := 0; ; {
		i := strings.Index(s[at:], "://")
		if i < 0 {
			return spans
		}
		start := at + i + len("://")
		at = skip(s, start, func(c byte) bool { return c > ' ' && strings.IndexByte("/\"'`", c) < 0 })
		end := strings.LastIndexByte(s[start:at], '@')
		if end < 0 {
			continue
		}
		user, password, _ := strings.Cut(s[start:start+end], ":")
		if looksGenerated(user) {
			spans = append(spans, span{start, start + len(user)})
		}
		if !isPlaceholder(password) {
			spans = append(spans, span{start + len(user) + 1, start + end})
		}
	}
}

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
		options = `\b[^|;&]*?\s`
		// readsSecret is the part of a command that shows that its standard input is a secret.
		readsSecret = `(?:--[\w-]*(?:password|passphrase|token|key|secret)-(?:stdin|fd)|--with-(?:token|api-key)|\bsudo +-\w*S|` +
			`\b(?:ch|ht|smb)?passwd\b[^/]|\bsecrets? +(?:set|put|create|add|versions add)\b)`
		colon = `\\?["']?\]?\s*[:=,]\s*\\?["']?`
	)
	stdinKeywords := []string{"-stdin", "-fd", "--with-", "sudo -", "passwd", "secret ", "secrets "}
	return []pattern{
		lazy(`(?i)authorization`+colon+`(?:basic|bearer|token|digest|negotiate|apikey|bot) +([^\s"'\\`+"`"+`]+)`, "authorization"),
		lazy(`(?i)authorization`+colon+`([\w+/=-]*\d[\w.+/=-]{6,})`, "authorization"),
		lazy(`(?i)authorization`+colon+`[\w-]+ +([\w.+/=-]{8,}\d[\w.+/=-]{16,})`, "authorization"),
		lazy(`(?i)\bbearer +([\w.~+/-]*\d[\w.~+/=-]{8,})`, "bearer "),
		lazy(`(?i)\bcookie\\?["']?: *\\?["']?([\w.-]+=[^"'\\\r\n]+)`, "cookie:", `cookie"`, "cookie'", `cookie\`),
		lazy(`\bcurl`+options+`(?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =]+)["']?[^\s:"']*["']?:["']?([^\s"']+)`, "curl "),
		lazy(`\bcurl`+options+`(?:-b|--cookie) +["']?[\w.-]+=([^\s"']+)`, "curl "),
		lazy(`\b(?:mysql|mariadb)\w*`+options+`-p`+word, "mysql", "mariadb"),
		lazy(`\b(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?)`+`(?:\s[^|;&]*?)??\s-p *`+word,
			"sshpass", " login ", "mongo"),
		lazy(`\bredis-cli`+options+`-a +`+word, "redis-cli"),
		lazy(`\b(?:configure|config) set +\S*(?i:secret|token|password|access_key) +`+word, "configure set", "config set"),
		lazy(`\b(?:echo|printf) +(?:-\w+ +)*(?:["']?%s\S* +)?`+word+`[\s\\]*\|[^|;&]*?`+readsSecret, stdinKeywords...),
		lazy(readsSecret+`[^|;&]*?<<< *`+word, stdinKeywords...),
		lazy(`(?i)\b(?:identified (?:with \S+ )?by|(?:with|encrypted|login) password) +('[^'\n]+')`, "identified ", "password '"),
		lazy(`(?i)\b(?:alter|create) +(?:user|role|login)\b[^;]*?\bpassword +('[^'\n]+')`, "password '"),
		lazy(`\b(?:ALTER|CREATE) +USER\b[^;]*?\bIDENTIFIED BY +("[^"\n]+"|[\w#$]+)(?:;|\s*$)`, "identified by"),
		// These tokens have their mark in the middle: Azure's client secrets, and those of Terraform and of Telegram's bots.
		lazy(`([\w~.]{3}\dQ~[\w~.-]{31,})`, "q~"),
		lazy(`\b(\w{14}\.atlasv1\.[\w=-]{60,})`, ".atlasv1."),
		lazy(`\d{8}:(AA[\w-]{33})`, ":aa"),
		lazy(`\bFlyV1 ([\w=,/+-]{100,})`, "flyv1 "),
		lazy(`\blogin +\S+ +password +(\S+[\d\W]\S*?)(?:\s|$)`, "machine "),
	}
})

// patternMatches finds secrets by their position in a header or a command.
func patternMatches(s, lower string) (spans []span) {
	for _, p := range patterns() {
		if !text.ContainsAny(lower, p.keywords...) {
			continue
		}
		start, end := 0, 0
		for line := range strings.Lines(lower) {
			end += len(line)
			if end < len(s) && text.HasAnySuffix(line, "\\\n", "\\\r\n") {
				continue // The command goes on.
			}
			if text.ContainsAny(lower[start:end], p.keywords...) {
				spans = append(spans, p.find(s, span{start, end})...)
			}
			start = end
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

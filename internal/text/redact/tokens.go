package redact

import (
	"strings"

	"reanchor/internal/text"
)

const kindJWT = "JSON web token"

// A provider issues tokens that are known by their prefix.
type provider struct {
	kind, prefix string
	minBody      int
	body         func(byte) bool
}

// The first matching entry names the token, so longer prefixes come first.
var providers = [...]provider{
	{"Anthropic key", "sk-ant-", 20, isName},
	{"API key", "sk-", 20, isName},
	{"Stripe key", "sk_live_", 16, isAlnum},
	{"Stripe key", "rk_live_", 16, isAlnum},
	{"Stripe key", "sk_test_", 16, isAlnum},
	{"Stripe webhook secret", "whsec_", 24, isBase64},
	{"GitHub token", "ghp_", 20, isAlnum},
	{"GitHub token", "gho_", 20, isAlnum},
	{"GitHub token", "ghu_", 20, isAlnum},
	{"GitHub token", "ghs_", 20, isAlnum},
	{"GitHub token", "ghr_", 20, isAlnum},
	{"GitHub token", "github_pat_", 30, isName},
	{"GitLab token", "glpat-", 20, isName},
	{"AWS access key", "AKIA", 16, isAlnum},
	{"AWS access key", "ASIA", 16, isAlnum},
	{"Google API key", "AIza", 30, isName},
	{"Google token", "ya29.", 20, isDotted},
	{"Google client secret", "GOCSPX-", 20, isName},
	{"Slack token", "xoxb-", 16, isName},
	{"Slack token", "xoxp-", 16, isName},
	{"Slack token", "xoxa-", 16, isName},
	{"Slack token", "xapp-", 16, isName},
	{"Slack webhook", "hooks.slack.com/services/", 30, isBase64},
	{"npm token", "npm_", 36, isAlnum},
	{"PyPI token", "pypi-Ag", 40, isName},
	{"Docker token", "dckr_pat_", 20, isName},
	{"Hugging Face token", "hf_", 30, isAlnum},
	{"Groq key", "gsk_", 40, isAlnum},
	{"xAI key", "xai-", 40, isAlnum},
	{"SendGrid key", "SG.", 60, isDotted},
	{"DigitalOcean token", "dop_v1_", 40, isAlnum},
	{"Shopify token", "shpat_", 32, isAlnum},
	{"Vault token", "hvs.", 24, isName},
	{"age key", "AGE-SECRET-KEY-", 40, isAlnum},
	{kindJWT, "eyJ", 24, isDotted},
}

type token struct {
	span
	kind string
}

func providerTokens(s string) []token {
	var found []token
	for _, p := range &providers {
		for at := 0; ; {
			i := strings.Index(s[at:], p.prefix)
			if i < 0 {
				break
			}
			start := at + i
			at = start + len(p.prefix)
			if !startsWord(s, start) {
				continue
			}
			end := skip(s, at, p.body)
			if body := strings.TrimRight(s[at:end], "."); p.accepts(body) {
				found = append(found, token{span{start, at + len(body)}, p.kind})
			}
			at = end
		}
	}
	return found
}

// startsWord also accepts a start after an escape such as \n or %3D.
func startsWord(s string, i int) bool {
	afterEscape := i > 1 && s[i-2] == '\\' || i > 2 && s[i-3] == '%'
	return i == 0 || !isAlnum(s[i-1]) || afterEscape
}

func (p provider) accepts(body string) bool {
	switch {
	case len(body) < p.minBody:
		return false
	case p.kind == kindJWT:
		return strings.Count(body, ".") >= 2
	case p.prefix == "sk-": // also a common start of CSS classes and branch names
		return some(body, isUpper) || some(body, isDigit) && strings.Count(body, "-") < 3
	}
	return true
}

// looksReal reports whether a token looks drawn at random rather than typed.
func looksReal(token string) bool {
	const minDistinct = 12
	lower := text.LowerASCII(token)
	if text.ContainsAny(lower, "example", "sample", "dummy", "fake", "test", "your", "placeholder", "redacted",
		"xxxx", "123456", "abcdef", "000000") {
		return false
	}
	distinct := map[rune]bool{}
	for _, r := range token {
		distinct[r] = true
	}
	tail := token[len(token)-16:]
	return len(distinct) >= minDistinct && (some(tail, isDigit) || some(tail, isUpper))
}

const (
	keyBegin = "-----BEGIN "
	keyEnd   = "-----END "
	// minKeyLine is the shortest run of base64 that is taken for key material.
	minKeyLine = 20
	// keyLine is the width at which PEM wraps; OpenSSH wraps a little later.
	keyLine, sshKeyLine = 64, 70
)

// privateKeys finds the bodies of PEM private keys. It takes only runs of base64, so the diff markers and
// quotes around them stay. A hunk or truncated output may show a key without its markers, so a full-width line
// of base64 counts anywhere.
func privateKeys(s string) []span {
	var spans []span
	inKey, afterBare, offset := false, false, 0
	for line := range strings.Lines(s) {
		from, to := 0, len(line)
		body := keyBodyStart(line)
		if body >= 0 {
			inKey, from = true, body
		}
		ends := strings.Index(line[from:], keyEnd)
		if ends >= 0 {
			to = from + ends
		}
		bare := strings.Trim(line, "+- \t\r\n\"'`,")
		isBare := all(bare, isBase64)
		wide := isBare && len(bare) >= keyLine-2 && len(bare) <= sshKeyLine && looksLikeKeyData(bare)
		isLastLine := afterBare && isBare && looksLikeKeyData(bare)
		if inKey || wide || isLastLine {
			shortest := minKeyLine
			if isBare {
				shortest = 1
			}
			runs := base64Runs(line[:to], from, shortest)
			for _, run := range runs {
				spans = append(spans, span{offset + run.start, offset + run.end})
			}
			header := text.ContainsAny(line, "Proc-Type:", "DEK-Info:", "Version:", "Comment:")
			partOfKey := body >= 0 || header || isBare || len(runs) > 0
			inKey = inKey && ends < 0 && partOfKey
		}
		afterBare = wide
		offset += len(line)
	}
	return spans
}

// keyBodyStart returns the offset after the marker that opens a private key, or -1.
func keyBodyStart(line string) int {
	if !strings.Contains(line, keyBegin) {
		return -1
	}
	for _, label := range []string{"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"} {
		if i := strings.Index(line, label); i >= 0 {
			return i + len(label)
		}
	}
	return -1
}

// opensKey reports whether line starts a real key, and does not merely mention the marker.
func opensKey(line string) bool {
	body := keyBodyStart(line)
	if body < 0 {
		return false
	}
	alone := strings.HasPrefix(strings.TrimSpace(line), keyBegin) && strings.TrimSpace(line[body:]) == ""
	return alone || len(base64Runs(line, body, 2*minKeyLine)) > 0
}

func base64Runs(line string, from, shortest int) []span {
	var runs []span
	for i := from; i < len(line); i++ {
		if i == 0 && line[0] == '+' { // the mark of an added line
			continue
		}
		end := skip(line, i, isBase64)
		if end-i >= shortest {
			runs = append(runs, span{i, end})
		}
		i = end
	}
	return runs
}

// looksLikeKeyData uses the mix of cases to tell base64 from hex digests, paths and long names.
func looksLikeKeyData(s string) bool {
	upper := 0
	for i := range len(s) {
		if isUpper(s[i]) {
			upper++
		}
	}
	return upper*4 > len(s) && some(s, isLower) && some(s, isDigit)
}

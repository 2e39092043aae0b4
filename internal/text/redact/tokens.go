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
	{"Stripe key", "sk_prod_", 16, isAlnum},
	{"Stripe key", "rk_prod_", 16, isAlnum},
	{"Stripe key", "rk_test_", 16, isAlnum},
	{"Stripe key", "sk_test_", 16, isAlnum},
	{"Stripe webhook secret", "whsec_", 24, isBase64},
	{"GitHub token", "ghp_", 20, isAlnum},
	{"GitHub token", "gho_", 20, isAlnum},
	{"GitHub token", "ghu_", 20, isAlnum},
	{"GitHub token", "ghs_", 20, isAlnum},
	{"GitHub token", "ghr_", 20, isAlnum},
	{"GitHub token", "github_pat_", 30, isName},
	{"GitLab token", "glpat-", 20, isDotted},
	{"GitLab token", "gldt-", 20, isDotted},
	{"GitLab token", "glrt-", 20, isDotted},
	{"GitLab token", "glptt-", 20, isDotted},
	{"GitLab token", "glcbt-", 20, isDotted},
	{"GitLab token", "gloas-", 20, isDotted},
	{"GitLab token", "glagent-", 20, isDotted},
	{"GitLab token", "glsoat-", 20, isDotted},
	{"GitLab token", "glft-", 20, isDotted},
	{"AWS access key", "AKIA", 16, isAlnum},
	{"AWS access key", "ASIA", 16, isAlnum},
	{"Google API key", "AIza", 30, isName},
	{"Google token", "ya29.", 20, isDotted},
	{"Google client secret", "GOCSPX-", 20, isName},
	{"Slack token", "xoxb-", 16, isName},
	{"Slack token", "xoxp-", 16, isName},
	{"Slack token", "xoxa-", 16, isName},
	{"Slack token", "xoxc-", 16, isName},
	{"Slack token", "xoxe-", 16, isName},
	{"Slack token", "xoxr-", 16, isName},
	{"Slack token", "xoxs-", 16, isName},
	{"Slack token", "xapp-", 16, isName},
	{"Slack webhook", "hooks.slack.com/services/", 30, isBase64},
	{"Slack webhook", "hooks.slack.com/workflows/", 30, isBase64},
	{"Slack webhook", "hooks.slack.com/triggers/", 30, isBase64},
	{"NuGet key", "oy2", 43, isAlnum},
	{"npm token", "npm_", 36, isAlnum},
	{"PyPI token", "pypi-Ag", 40, isName},
	{"Docker token", "dckr_pat_", 20, isName},
	{"Hugging Face token", "hf_", 30, isAlnum},
	{"Groq key", "gsk_", 40, isAlnum},
	{"xAI key", "xai-", 40, isAlnum},
	{"SendGrid key", "SG.", 60, isPadded},
	{"DigitalOcean token", "dop_v1_", 40, isAlnum},
	{"DigitalOcean token", "doo_v1_", 40, isAlnum},
	{"DigitalOcean token", "dor_v1_", 40, isAlnum},
	{"Shopify token", "shpat_", 32, isAlnum},
	{"Shopify token", "shpca_", 32, isAlnum},
	{"Shopify token", "shppa_", 32, isAlnum},
	{"Shopify token", "shpss_", 32, isAlnum},
	{"Vault token", "hvs.", 24, isName},
	{"Vault token", "hvb.", 24, isName},
	{"Amazon Bedrock key", "ABSK", 100, isBase64},
	{"Amazon Bedrock key", "bedrock-api-key-", 28, isBase64},
	{"Google API key", "AQ.Ab8", 40, isName},
	{"1Password token", "ops_eyJ", 100, isBase64},
	{"Artifactory key", "AKCp", 60, isAlnum},
	{"Atlassian token", "ATAT", 100, isPadded},
	{"Brevo key", "xkeysib-", 64, isName},
	{"Buildkite token", "bkua_", 40, isAlnum},
	{"Cerebras key", "csk-", 48, isAlnum},
	{"CircleCI token", "CCIPAT_", 60, isName},
	{"Databricks token", "dapi", 32, isAlnum},
	{"Docker token", "dckr_oat_", 20, isName},
	{"Docker Swarm token", "SWMTKN-1-", 60, isName},
	{"Doppler token", "dp.pt.", 40, isDotted},
	{"Doppler token", "dp.st.", 40, isDotted},
	{"Dynatrace token", "dt0c01.", 80, isDotted},
	{"Figma token", "figd_", 38, isName},
	{"Grafana token", "glsa_", 40, isName},
	{"Grafana token", "glc_", 32, isBase64},
	{"Heroku key", "HRKU-", 36, isName},
	{"LangSmith key", "lsv2_pt_", 40, isName},
	{"LangSmith key", "lsv2_sk_", 40, isName},
	{"Linear key", "lin_api_", 40, isAlnum},
	{"Notion token", "ntn_", 40, isAlnum},
	{"NVIDIA key", "nvapi-", 60, isName},
	{"OpenShift token", "sha256~", 43, isName},
	{"PlanetScale token", "pscale_pw_", 32, isPadded},
	{"PlanetScale token", "pscale_tkn_", 32, isPadded},
	{"PlanetScale token", "pscale_oauth_", 32, isPadded},
	{"Postman key", "PMAK-", 50, isName},
	{"Pulumi token", "pul-", 40, isAlnum},
	{"Render key", "rnd_", 28, isAlnum},
	{"Replicate token", "r8_", 37, isAlnum},
	{"RubyGems key", "rubygems_", 48, isAlnum},
	{"Sentry token", "sntryu_", 64, isAlnum},
	{"Sentry token", "sntrys_", 64, isBase64},
	{"Sourcegraph token", "sgp_", 40, isName},
	{"Square token", "sq0atp-", 22, isName},
	{"Square token", "sq0csp-", 22, isName},
	{"Supabase key", "sbp_", 40, isName},
	{"Supabase key", "sb_secret_", 30, isName},
	{"Tailscale key", "tskey-", 24, isName},
	{"Vercel token", "vcp_", 50, isName},
	{"Vercel token", "vck_", 50, isName},
	{"Weights & Biases key", "wandb_v1_", 70, isName},
	{"age key", "AGE-SECRET-KEY-", 40, isAlnum},
	{kindJWT, "eyJ", 24, isDotted},
}

type token struct {
	span
	kind string
}

// providerTokens finds the tokens of known providers.
func providerTokens(s string) (found []token) {
	const shortest = 20
	var readUpTo [len(providers)]int // so that no byte is read twice for one provider
	for start := 0; start < len(s); {
		end := skip(s, start, func(c byte) bool { return c > ' ' })
		for at := start; at+shortest <= end; at++ {
			if !isLetter(s[at]) || !startsWord(s, at) {
				continue
			}
			for i := range providers {
				p := &providers[i]
				if s[at] != p.prefix[0] || at < readUpTo[i] || !strings.HasPrefix(s[at:], p.prefix) {
					continue
				}
				from := at + len(p.prefix)
				readUpTo[i] = skip(s, from, p.body)
				if body := strings.TrimRight(s[from:readUpTo[i]], "."); p.accepts(body) {
					found = append(found, token{span{at, from + len(body)}, p.kind})
				}
			}
		}
		start = end + 1
	}
	return found
}

// prefixedTokens finds the tokens of other providers by the shape that most have: a short prefix, and then a long
// random text. The IDs of messages and objects have the same shape, but are shorter.
func prefixedTokens(s string) (spans []span) {
	const minBody = 30
	for start := 0; start < len(s); start++ {
		end := skip(s, start, isName)
		isPartOfOther := start > 0 && (s[start-1] == '/' || s[start-1] == '+' && start > 1 && s[start-2] != '\n')
		if word := s[start:end]; len(word) > minBody && !isPartOfOther && !text.HasAnyPrefix(word, "sha1-", "sha256-", "sha384-", "sha512-") {
			if prefix := prefixLength(word); prefix > 0 && len(word)-prefix >= minBody && isTokenBody(word[prefix:]) {
				spans = append(spans, span{start, skip(s, end, isBase64)})
			}
		}
		start = end
	}
	return spans
}

// isTokenBody is false for hexadecimal digits, which are more often a digest.
func isTokenBody(body string) bool {
	if some(body, isUpper) {
		return some(body, isDigit) && looksRandom(body)
	}
	return all(body, isAlnum) && looksGenerated(body) && some(body, func(c byte) bool { return c > 'f' })
}

// prefixLength returns the length of the short words, each in one case and with a separator, that begin a word.
func prefixLength(word string) (length int) {
	const maxPart = 12
	for {
		end := skip(word, length, isAlnum)
		part := word[length:end]
		if end == len(word) || len(part) < 2 || len(part) > maxPart || !isLetter(part[0]) || some(part, isUpper) && some(part, isLower) {
			return length
		}
		length = end + 1
	}
}

// looksRandom reports whether letters of both cases and digits take turns more often than in any name.
func looksRandom(s string) bool {
	upper, lower, changes := 0, 0, 0
	for i := range len(s) {
		if isUpper(s[i]) {
			upper++
		} else if isLower(s[i]) {
			lower++
		}
		if i > 0 && isAlnum(s[i]) && isAlnum(s[i-1]) && (isUpper(s[i]) != isUpper(s[i-1]) || isLower(s[i]) != isLower(s[i-1])) {
			changes++
		}
	}
	return upper*4 >= len(s) && lower*6 >= len(s) && changes*5 >= len(s)*2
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
		return some(body, isUpper) || some(body, isDigit) && strings.Count(body, "-") < 3 || strings.HasPrefix(body, "lf-")
	}
	isWords := strings.Count(body, "_")+strings.Count(body, "-") >= 3 && !some(body, isDigit) && !some(body, isUpper)
	return !isWords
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

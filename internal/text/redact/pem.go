package redact

import "strings"

const (
	keyBegin = "-----BEGIN "
	keyEnd   = "-----END "
	// minKeyLine is the shortest run of base64 that is taken for key material.
	minKeyLine = 20
	// keyLine is the width at which PEM wraps; OpenSSH wraps a little later.
	keyLine, sshKeyLine = 64, 70
)

// privateKeys finds the bodies of PEM private keys. It goes by runs of base64,
// so the marks of a diff and the quotes of source code around them survive.
// A hunk or a cut output may show a key without its markers, so full-width
// lines of base64 count anywhere.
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
		if inKey || wide || afterBare && isBare && looksLikeKeyData(bare) {
			shortest := minKeyLine
			if isBare {
				shortest = 1
			}
			runs := base64Runs(line[:to], from, shortest)
			for _, run := range runs {
				spans = append(spans, span{offset + run.start, offset + run.end})
			}
			header := containsAny(line, "Proc-Type:", "DEK-Info:", "Version:", "Comment:")
			inKey = inKey && ends < 0 && (body >= 0 || header || isBare || len(runs) > 0)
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

// opensKey reports whether line starts a real key, unlike code that names the marker.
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

// looksLikeKeyData tells base64 from hex digests, paths and long names by its mix of cases.
func looksLikeKeyData(s string) bool {
	upper := 0
	for i := range len(s) {
		if isUpper(s[i]) {
			upper++
		}
	}
	return upper*4 > len(s) && some(s, isLower) && some(s, isDigit)
}

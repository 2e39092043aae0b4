package checkoutput

import (
	"regexp"
	"strings"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const (
	// maxUncutOutput is less than any agent keeps of a command's output.
	maxUncutOutput = 4 << 10
	maxDetail      = 100
)

// ReadEffects returns what a line's output shows of each of its effects: a Result and a Detail. It returns nothing if
// the output shows nothing.
func ReadEffects(effects []protocol.Effect, output string) (read []protocol.Effect) {
	if len(effects) == 0 {
		return nil
	}
	output = strings.ReplaceAll(redact.Plain(output), "\r", "\n")
	results := make([]protocol.Effect, len(effects))
	// Several commits are told apart by their order, so there must be one line for each.
	readInOrder := func(prints, pattern string) {
		found := regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1)
		var indexes []int
		for i, effect := range effects {
			if effect.Prints == prints {
				indexes = append(indexes, i)
			}
		}
		for n, i := range indexes {
			if len(found) == len(indexes) {
				results[i].Result, results[i].Detail = event.ResultPassed, text.Short(redact.Text(strings.Join(found[n][1:], " ")), maxDetail)
			} else if len(found) == 0 && effects[i].Unfiltered && output != "" && len(output) < maxUncutOutput {
				results[i].Result = event.ResultMissing
			}
			read = results
		}
	}
	readInOrder("commit", `(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)$`)
	if !strings.Contains(output, "already exists") { // That error ends with a URL too.
		readInOrder("url", `(?m)^ ?(https?://\S+/(?:pull|issues|merge_requests)/\d+)$`)
	}
	for i, effect := range effects {
		if ref, found := strings.CutPrefix(effect.Prints, "ref "); found {
			results[i].Result, read = pushResult(ref, output), results
			if results[i].Result == "" && i == len(effects)-1 {
				results[i].Result, results[i].Detail = pushWithoutRef(output)
			}
		}
	}
	return read
}

// pushResult reads git's last line about a ref. `git fetch` prints such lines too, under "From".
func pushResult(ref, output string) (result string) {
	aboutRef := regexp.MustCompile(`^ *([-+*=!] +)?(\[[a-z ]+\]|[0-9a-f]+\.\.\.?[0-9a-f]+) +(\S+ +-> )?(refs/\w+/)?` +
		regexp.QuoteMeta(strings.TrimPrefix(ref, "refs/tags/")) + `( \(.*\))? *$`)
	fetching := false
	for line := range strings.SplitSeq(output, "\n") {
		fetching = strings.HasPrefix(line, "From ") || fetching && !strings.HasPrefix(line, "To ")
		if match := aboutRef.FindStringSubmatch(line); match != nil && !fetching {
			result = event.ResultPassed
			if strings.HasPrefix(match[1], "!") {
				result = event.ResultFailed
			}
		}
	}
	return result
}

// pushWithoutRef reads a push that names no ref, because it had nothing to send or could not begin. It is the line's last action.
func pushWithoutRef(output string) (result, detail string) {
	if regexp.MustCompile(`(?m)^To \S+$`).MatchString(output) {
		return "", "" // It reached the remote, and the line about its ref may have been cut.
	}
	if strings.Contains(output, "Everything up-to-date") {
		return event.ResultPassed, "it had nothing new to send"
	}
	failure := regexp.MustCompile(`(?m)^(fatal: .*(upstream|remote|repository|access|[Aa]uthentication)|error: src refspec).*`).FindString(output)
	if failure == "" {
		return "", ""
	}
	return event.ResultFailed, text.Short(redact.Text(failure), maxDetail)
}

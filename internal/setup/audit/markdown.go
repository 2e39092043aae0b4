package audit

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/text/markdown"
)

// frontMatter returns the front matter, with lower-case keys and lists joined by commas, and the rest of the
// file. Like the agents, it accepts invalid YAML such as `globs: *.go`.
func frontMatter(content string) (front map[string]string, body string) {
	first, rest, _ := strings.Cut(content, "\n")
	head, body, closed := strings.Cut("\n"+rest, "\n---")
	if strings.TrimSpace(first) != "---" || !closed || len(head) > maxFrontMatter {
		return nil, content
	}
	front = map[string]string{}
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(head), &nodes) == nil {
		for key, node := range nodes {
			values := []string{node.Value}
			if node.Tag == "!!null" {
				continue
			}
			for _, item := range node.Content {
				values = append(values, item.Value)
			}
			front[strings.ToLower(key)] = strings.Trim(strings.Join(values, ","), ",")
		}
	} else {
		key := ""
		for line := range strings.Lines(head) {
			if name, value, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(line[:1], " \t-") {
				key, line = strings.ToLower(name), value
			}
			front[key] += strings.Trim(line, " \t\n\"'-")
		}
	}
	delete(front, "")
	_, body, _ = strings.Cut(body, "\n")
	return front, body
}

// lineKind is like Scan, but also recognizes a comment of one line.
func lineKind(scanner *markdown.Scanner, line string) markdown.Kind {
	kind := scanner.Scan(line)
	line = strings.TrimSpace(line)
	if kind == markdown.Prose && strings.HasPrefix(line, "<!--") && strings.HasSuffix(line, "-->") {
		return markdown.Comment
	}
	return kind
}

func withoutComments(content string) string {
	var kept strings.Builder
	scanner := markdown.Scanner{Comments: true}
	for line := range strings.Lines(content) {
		if lineKind(&scanner, line) != markdown.Comment {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// The kinds of mention, besides an import.
const (
	link   = "link"
	quoted = "path"
)

// A mention is something in a text that may name a file.
type mention struct {
	kind, target string
	line         int
}

var (
	// inline matches, in this order, two kinds of code span, a comment, a link, a link's definition and an import.
	inline = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("``.+?``|`([^`]+)`|<!--.*?-->" + `|\]\((<[^>]+>|[^\s()]+)(?:\s+"[^"]*")?\)` +
			`|^ {0,3}\[[^\]^]+\]:\s+(\S+[./]\w+)\s*$|(?:^|\s)[*_]*@((?:\\ |[^\s*` + "`])+)")
	})
	// hypothetical matches a line whose paths need not exist.
	hypothetical = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(e\.g\b|example|such as|like |creat|generat|written to|writes? |` +
			`saved? |outputs? |if (it |there |present)|optional|removed|deleted|no longer|renamed)`)
	})
)

// mentionsIn skips fenced code and comments.
func mentionsIn(content string) (found []mention) {
	scanner := markdown.Scanner{Comments: true}
	number := 0
	for line := range strings.Lines(content) {
		number++
		kind := lineKind(&scanner, line)
		if kind != markdown.Prose || !strings.ContainsAny(line, "`]@") {
			continue
		}
		isHypothetical := sync.OnceValue(func() bool { return hypothetical().MatchString(line) })
		for _, match := range inline().FindAllStringSubmatch(line, -1) {
			switch span, address, name := match[1], match[2]+match[3], match[4]; {
			case span != "" && !isHypothetical():
				found = append(found, mention{quoted, span, number})
			case address != "":
				if u, err := url.Parse(strings.Trim(address, "<>")); err == nil && u.Scheme+u.Host == "" && u.Path != "" {
					found = append(found, mention{link, u.Path, number})
				}
			case name != "":
				name, _, _ = strings.Cut(name, "#")
				found = append(found, mention{imported, strings.ReplaceAll(name, `\ `, " "), number})
			}
		}
	}
	return found
}

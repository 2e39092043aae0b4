package classify

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// forgeClient handles the `api` subcommand of gh, glab and hub, which is an HTTP client. The table has the others.
func (s *scanner) forgeClient(c call) {
	const fields = "-f -F --field --raw-field --input"
	opts := shell.AllOptions(c.args(), fields+" -X --method -H --header -q --jq -t --template --hostname --cache -R --repo")
	sub, rest := opts.Subcommand()
	if sub != "api" || len(rest) == 0 {
		s.applyRow(findRow(c.name()), c)
		return
	}
	method := strings.ToUpper(opts.Value("-X --method").Text)
	if opts.Has(fields) {
		method = cmp.Or(method, "POST")
	}
	if !shell.InList(method, writeMethods) {
		return
	}
	endpoint := rest[0]
	if endpoint.Text == "graphql" {
		s.forgeGraphQL(c, s.graphQLDocument(c, opts.Values(fields), opts.Value("--input")))
		return
	}
	path := pathWithoutIDs(endpoint.Text)
	s.reportFinding(c, Finding{
		Action: protocol.Mutate, Everyday: isEverydayRequest(method, path), FormerTarget: targetText(endpoint),
		Target: targetText(shell.Word{Text: path, Dynamic: endpoint.Dynamic && strings.ContainsAny(path, "$`*[")}),
	})
}

// graphQLDocument returns the query without its variables, which may hold any text.
func (s *scanner) graphQLDocument(c call, fields []shell.Word, inputFile shell.Word) string {
	for _, field := range fields {
		switch query, ok := strings.CutPrefix(field.Text, "query="); {
		case !ok, query == "@-":
		case strings.HasPrefix(query, "@"):
			return s.readFile(s.locate(c, shell.Word{Text: query[1:]}))
		default:
			return query
		}
	}
	return queryInJSON(cmp.Or(s.readFile(s.locate(c, inputFile)), c.Input))
}

func (s *scanner) forgeGraphQL(c call, document string) {
	if isGraphQLQuery(document) {
		return
	}
	names := mutationNames(document)
	if len(names) == 0 {
		names = []string{unknown}
	}
	for _, name := range names {
		s.reportFinding(c, Finding{
			Action: protocol.Mutate, Target: "graphql " + name, FormerTarget: "graphql", Everyday: isEverydayTrackerStep(nameWords(name)),
		})
	}
}

// mutationNames returns the top-level fields of a GraphQL mutation, without their aliases.
func mutationNames(document string) (names []string) {
	_, document, _ = strings.Cut(document, "mutation")
	isNamePart := func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	braces, parentheses, inString := 0, 0, false
	for i := 0; i < len(document) && len(names) < maxFindings; i++ {
		switch char := document[i]; {
		case char == '\\':
			i++
		case char == '"':
			inString = !inString
		case inString:
		case char == '{':
			braces++
		case char == '}':
			braces--
		case char == ')':
			parentheses--
		case char == '(':
			if braces == 1 && parentheses == 0 { // Every mutation takes arguments.
				before := strings.TrimRightFunc(document[:i], unicode.IsSpace)
				name := before[len(strings.TrimRightFunc(before, isNamePart)):]
				if name == "" || strings.Contains(name, "$") {
					name = unknown
				}
				names = append(names, name)
			}
			parentheses++
		}
	}
	return names
}

// isEverydayRequest reports whether a REST request to a forge opens, updates or comments on a pull request or issue.
func isEverydayRequest(method, path string) bool {
	segments := strings.Split(strings.TrimRight(path, "/"), "/")
	if i := slices.Index(segments, "repos"); i >= 0 && i+2 < len(segments) && !strings.Contains(segments[i+1], "$") {
		segments = segments[i+3:] // A repository may be named "issues".
	}
	start := slices.IndexFunc(segments, func(segment string) bool { return shell.InList(segment, "pulls issues merge_requests") })
	if start < 0 || shell.AnyInList(segments[:start], "contents git") { // a file or a branch with such a name
		return false
	}
	segments = segments[start+1:]
	if method == "DELETE" {
		return shell.AnyInList(segments, "labels assignees requested_reviewers reactions")
	}
	isUnknown := func(segment string) bool { return strings.ContainsAny(segment, "$`") }
	return !slices.ContainsFunc(segments, isUnknown) && !shell.AnyInList(segments, "merge rebase move")
}

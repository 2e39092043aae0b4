package classify

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

const (
	writeMethods  = "POST PUT PATCH DELETE"
	curlBodyFlags = "-d -F --data --data-raw --data-binary --data-urlencode --data-ascii --form --form-string --json " +
		"-T --upload-file --post-data --post-file --body-data"
	curlValueFlags = curlBodyFlags + " -X -H -o -u -A -b -c -e -m -w -x -E -K -D -r --request --method --url --header --output " +
		"--user --user-agent --cookie --cookie-jar --max-time --connect-timeout --retry --retry-delay --write-out --proxy " +
		"--cacert --cert --key --resolve --unix-socket --oauth2-bearer --aws-sigv4 --output-document"
)

// hostOf returns the host of a URL or of user@host:path.
func hostOf(w shell.Word) string {
	host := w.Text
	if _, rest, ok := strings.Cut(host, "://"); ok {
		host = rest
	}
	host, _, _ = strings.Cut(host, "/")
	host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], "?")
	if address, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(address, "]")
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	if strings.ContainsAny(host, "$`{*") {
		return unknown
	}
	return strings.ToLower(host)
}

func isLocalHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return glob("localhost|*.localhost|*.test|host.docker.internal", host)
}

// httpRequest reports a write to a URL, unless it is local or only reads.
func (s *scanner) httpRequest(c call, method string, url shell.Word, body string) {
	host := hostOf(url)
	isLocal := isLocalHost(host) && c.host == ""
	mayWrite := shell.InList(method, writeMethods) || strings.Contains(method, "$")
	if host == "" || isLocal || !mayWrite {
		return
	}
	path, _, _ := strings.Cut(url.Text, "?")
	if method == "POST" && isReadOnlyPost(path, body) {
		return
	}
	everyday := false
	if shell.AnyInList(nameWords(host), trackers) {
		names := mutationNames(queryInJSON(body))
		isGrave := func(name string) bool { return !isEverydayTrackerStep(nameWords(name)) }
		everyday = isEverydayRequest(method, pathWithoutIDs(path)) ||
			strings.HasSuffix(path, "/graphql") && len(names) > 0 && !slices.ContainsFunc(names, isGrave)
	}
	s.reportFinding(c, Finding{Action: protocol.Mutate, Target: host, Everyday: everyday})
}

// isReadOnlyPost recognizes a POST whose path, GraphQL document or JSON-RPC method says that it only reads.
func isReadOnlyPost(url, body string) bool {
	if strings.Contains(url, "graphql") && isGraphQLQuery(body) {
		return true
	}
	if strings.Contains(body, "jsonrpc") {
		return isReadOnlyRPC(body)
	}
	_, path, _ := strings.Cut(strings.Replace(url, "://", "", 1), "/")
	last := path[strings.LastIndexAny(path, "/.:")+1:]
	// `POST /list` may add to a list, but `conversations.list` and `entries:list` are methods.
	isMethod := strings.ContainsAny(path[strings.LastIndexByte(path, '/')+1:], ".:")
	return glob("_search|_count|_msearch|_mget|search|query|lookup|validate|completions|embeddings|count_tokens", last) ||
		isMethod && glob("list|get|batchGet|info|history|runQuery|generateContent", last)
}

func isReadOnlyRPC(body string) bool {
	var requests []struct {
		Method string
		Params json.RawMessage
	}
	if !strings.HasPrefix(body, "[") {
		body = "[" + body + "]"
	}
	if json.Unmarshal([]byte(body), &requests) != nil {
		return false
	}
	for _, request := range requests {
		var tool struct{ Name string }
		if request.Method == "tools/call" && json.Unmarshal(request.Params, &tool) == nil {
			request.Method = tool.Name
		}
		words := nameWords(request.Method)
		reads := shell.AnyInList(words, readVerbs+" initialize initialized ping") || glob("eth_call|eth_blockNumber|eth_chainId|eth_gasPrice", request.Method)
		if !reads || shell.AnyInList(words, writeVerbs+" "+deleteVerbs+" "+deployVerbs+" publish push merge commit") {
			return false
		}
	}
	return true
}

// queryInJSON returns the GraphQL document in a request's body, or the body if it is not such JSON.
func queryInJSON(body string) string {
	var request struct{ Query string }
	_ = json.Unmarshal([]byte(body), &request)
	return cmp.Or(request.Query, body)
}

// isGraphQLQuery recognizes a literal GraphQL request that changes nothing.
func isGraphQLQuery(body string) bool {
	return strings.Contains(body, "{") && !strings.Contains(body, "mutation")
}

func (s *scanner) curl(c call) {
	valueFlags, bodies := curlValueFlags, curlBodyFlags
	if c.name() == "wget" { // its short flags mean other things
		valueFlags, bodies = "-O -o -P --method --header --post-data --post-file --body-data --body-file", "--post-data --post-file"
	}
	opts := shell.AllOptions(c.args(), valueFlags)
	method := strings.ToUpper(opts.Value("-X --request --method").Text)
	if method == "" && opts.Has(bodies) && !opts.Has("-G --get") {
		method = "POST"
	}
	if opts.Has("--unix-socket") {
		return
	}
	urls := append(opts.Values("--url"), opts.Operands...)
	isURL := func(w shell.Word) bool { return strings.Contains(w.Text, "://") }
	if slices.ContainsFunc(urls, isURL) { // the others are values of flags that are not listed
		urls = slices.DeleteFunc(urls, func(w shell.Word) bool { return !isURL(w) })
	}
	for _, url := range urls {
		s.httpRequest(c, method, url, joinWords(opts.Values(bodies))+c.Input)
	}
}

func (s *scanner) httpie(c call) {
	opts := shell.AllOptions(c.args(), "-a -A -o -p --auth --auth-type --output --print --session --timeout --raw")
	first, rest := opts.Subcommand()
	method, words := strings.ToUpper(first), opts.Operands
	if shell.InList(method, writeMethods+" GET HEAD OPTIONS") {
		words = rest
	} else if c.Input != "" || c.Source.Text != "" || slices.ContainsFunc(rest, isDataItem) {
		method = "POST"
	}
	if len(words) > 0 && !opts.Has("--offline") {
		s.httpRequest(c, method, words[0], joinWords(words[1:]))
	}
}

// isDataItem recognizes httpie's name=value and name:=json, but not a header or query parameter.
func isDataItem(w shell.Word) bool {
	name, value, ok := strings.Cut(w.Text, "=")
	return ok && !strings.HasPrefix(value, "=") && !strings.Contains(strings.TrimSuffix(name, ":"), ":")
}

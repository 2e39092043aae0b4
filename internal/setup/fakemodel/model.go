package fakemodel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/agent/registry"
)

// Summary is the model's summary of any conversation. It is vague, as real summaries can be.
const Summary = "The user asked for some work. Good progress was made. Continue."

const maxRequestBytes = 64 << 20

// Scripts says how the model answers. Without a script, a conversation ends its turn at once.
type Scripts struct {
	Main      Script // the main conversation
	Subagent  Script // every subagent's conversation
	Compact   Script // by default, Summary
	Evaluator Script // by default, the goal is met
}

func (s Scripts) answer(request Request) Reply {
	script, fallback := Script(nil), Say("Finished.")
	switch {
	case request.Kind == Compact:
		// Claude Code asks again when the tags are missing.
		script, fallback = s.Compact, Say("<summary>"+Summary+"</summary>")
	case request.Kind == Evaluator:
		script, fallback = s.Evaluator, Verdict(true, "The goal is met.")
	case request.Kind == Main && request.Subagent != "":
		script = s.Subagent
	case request.Kind == Main:
		script = s.Main
	}
	if script == nil {
		return fallback
	}
	return script(request)
}

// api is one provider's wire format.
type api interface {
	decode(header http.Header, body []byte) (Request, error)
	// encode sends a successful reply. Its ids are made from number.
	encode(w http.ResponseWriter, request Request, reply Reply, number int)
}

type Model struct {
	URL    string
	server *http.Server

	mu       sync.Mutex
	scripts  Scripts
	requests Requests
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves a model on a free loopback port.
func Start() (*Model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the scripted model: %w", err)
	}
	m := &Model{URL: "http://" + listener.Addr().String(), arrived: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.handler(anthropic{}))
	mux.HandleFunc("POST /v1/messages/count_tokens", countTokens)
	mux.Handle("POST /v1/responses", m.handler(responses{}))
	mux.Handle("POST /v1/chat/completions", m.handler(chat{}))
	mux.HandleFunc("POST /v1beta/models/", m.serveGemini)
	m.server = &http.Server{Handler: mux}
	go func() { _ = m.server.Serve(listener) }() // it ends with Close
	return m, nil
}

// Close stops the model and drops the requests that still wait.
func (m *Model) Close() error { return m.server.Close() }

func (m *Model) SetScripts(scripts Scripts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = scripts
}

// Play replaces the scripts with a sequence of replies for the main conversation.
func (m *Model) Play(replies ...Reply) { m.SetScripts(Scripts{Main: Sequence(replies...)}) }

func (m *Model) Requests() Requests {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Wait returns once the requests received satisfy done.
func (m *Model) Wait(ctx context.Context, done func(Requests) bool) error {
	for {
		m.mu.Lock()
		arrived := m.arrived
		m.mu.Unlock()
		if done(m.Requests()) {
			return nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// record stores a request, and returns its number and the current scripts.
func (m *Model) record(request Request) (int, Scripts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	close(m.arrived)
	m.arrived = make(chan struct{})
	return len(m.requests), m.scripts
}

func (m *Model) handler(format api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, readErr := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		request, decodeErr := format.decode(r.Header, body)
		if err := cmp.Or(readErr, decodeErr); err != nil {
			message := "the scripted model cannot read the request: " + err.Error()
			sendError(w, http.StatusBadRequest, APIError{Type: "invalid_request_error", Message: message})
			return
		}
		request.Body = body
		number, scripts := m.record(request)
		reply := scripts.answer(request)
		if reply.lazy != nil {
			reply = reply.lazy()
		}
		if reply.before != nil {
			reply.before()
		}
		switch {
		case reply.hang:
			<-r.Context().Done()
		case reply.status != 0:
			maps.Copy(w.Header(), reply.header)
			sendError(w, reply.status, reply.apiError)
		default:
			format.encode(w, request, reply, number)
		}
	}
}

func sendError(w http.ResponseWriter, status int, problem APIError) {
	sendJSON(w, status, struct {
		Type  string   `json:"type"`
		Error APIError `json:"error"`
	}{"error", problem})
}

func sendJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, toJSON(value))
}

func sendEvent(w http.ResponseWriter, name string, event any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, toJSON(event))
}

// toJSON panics on a value that JSON cannot hold, which is a mistake in the script.
func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// PrepareHome writes settings into home that make the agents trust project, run commands without asking, and talk
// only to m. It returns their whole environment, which inherits only PATH, so that they see no real key.
func (m *Model) PrepareHome(home, project string) ([]string, error) {
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8"}
	for _, adapter := range registry.All() {
		setup := adapter.OfflineSetup(m.URL, project)
		env = append(env, setup.Env...)
		if err := WriteFiles(home, setup.Files); err != nil {
			return nil, err
		}
	}
	return env, nil
}

// WriteFiles writes texts under dir, by their relative paths.
func WriteFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// serveGemini routes by the method that follows the model's name.
func (m *Model) serveGemini(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, ":countTokens") {
		sendJSON(w, http.StatusOK, json.RawMessage(fmt.Sprintf(`{"totalTokens":%d}`, defaultTokens)))
		return
	}
	if strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
		r.Header.Set("Accept", "text/event-stream")
	}
	m.handler(gemini{})(w, r)
}

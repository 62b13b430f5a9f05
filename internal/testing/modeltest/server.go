// Package modeltest stands in for model providers. Its servers listen on
// loopback, stream as the real ones do, and refuse what any real server of
// their protocol refuses. A refused request fails the test.
//
//	s := modeltest.New(t, modeltest.Chat,
//		modeltest.CallTool("add", `{"a":1,"b":2}`),
//		modeltest.Say("It is 3."))
//	// Point the code under test at s.URL with modeltest.Key, then read s.Requests().
package modeltest

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync"
)

// T is the part of testing.T, or of rapid.T, that a Server reports to.
type T interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// A Server is a Handler that listens, plays a queue of replies, and records.
type Server struct {
	// URL is the value for base_url.
	URL      string
	Protocol Protocol

	mu       sync.Mutex
	queue    []Reply
	respond  func(Request) Reply
	requests []Request
	refusals []error
}

// New starts a server that plays replies in order, until the test ends.
func New(t T, protocol Protocol, replies ...Reply) *Server {
	return Start(t, &Handler{Protocol: protocol}, replies...)
}

// Start is New for a handler with a window or a model of its own. It sets Respond and Refused.
func Start(t T, h *Handler, replies ...Reply) *Server {
	protocol := h.Protocol
	s := &Server{Protocol: protocol, queue: replies}
	h.Respond, h.Refused = s.next, s.refused
	listener := httptest.NewServer(h)
	s.URL = listener.URL + "/v1"
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
		for _, err := range s.TakeRefusals() {
			t.Errorf("the %s server refused a request: %v", protocol, err)
		}
	})
	return s
}

// Push adds to the queue of replies.
func (s *Server) Push(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, replies...)
}

// Respond sets what answers while the queue is empty. It is called concurrently.
func (s *Server) Respond(respond func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respond = respond
}

// Requests returns the valid requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// TakeRefusals returns why requests were refused. Those no longer fail the test.
func (s *Server) TakeRefusals() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	refusals := s.refusals
	s.refusals = nil
	return refusals
}

// YAML is an entry for "models" in config.yaml, on one line.
func (s *Server) YAML(name string) string {
	use := "openai"
	if s.Protocol == Anthropic {
		use = "anthropic"
	}
	return fmt.Sprintf("{name: %q, use: %s, model: test-model, base_url: %q, api_key: %s, use_responses_api: %t}",
		name, use, s.URL, Key, s.Protocol == Responses)
}

func (s *Server) refused(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals, err)
}

func (s *Server) next(r Request) Reply {
	s.mu.Lock()
	s.requests = append(s.requests, r)
	respond := s.respond
	if len(s.queue) > 0 {
		reply := s.queue[0]
		s.queue = s.queue[1:]
		respond = func(Request) Reply { return reply }
	}
	s.mu.Unlock()
	if respond == nil {
		s.refused(errors.New("no reply is left for it; its last message is: " + r.Last().Text))
		return Reply{Status: 400, Error: "no reply is left"}
	}
	return respond(r)
}

package cases

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// A modelReply is what the model says to one of the plugin's own requests.
type modelReply struct {
	line    int
	prompt  string // text that one of the request's messages must have
	text    string
	isJSON  bool
	failure error
}

var modelErrors = map[string]error{
	"failed": hostfuncs.Errorf(hostfuncs.ErrFailed, "the model's provider failed"),
	"limit":  hostfuncs.Errorf(hostfuncs.ErrLimit, "the user's daily budget of tokens is spent"),
}

func readModelReply(node yamlNode) modelReply {
	r := modelReply{line: node.Line, prompt: node.get("prompt").text(), text: node.get("text").text(), isJSON: node.get("json").given()}
	r.failure = modelErrors[node.get("error").oneOf("failed", "limit")]
	if count(r.text != "", r.isJSON, r.failure != nil) != 1 {
		node.failf("a reply of the model has one of text, json and error")
	}
	if r.isJSON {
		r.text = string(encode(decode(node.get("json").asJSON())))
	}
	return r
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// A script answers the requests of one step, in order.
type script struct {
	mu      sync.Mutex
	replies []modelReply
	faults  []error
}

func (s *script) start(replies []modelReply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies, s.faults = replies, nil
}

func (s *script) answer(request hostfuncs.ModelRequest) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault := func(format string, args ...any) (string, error) {
		s.faults = append(s.faults, fmt.Errorf(format+": %.2000s", append(args, encode(request.Messages))...))
		return "", hostfuncs.Errorf(hostfuncs.ErrFailed, "the test has no answer for it")
	}
	if len(s.replies) == 0 {
		return fault("the step's model has no reply left for this request")
	}
	r := s.replies[0]
	s.replies = s.replies[1:]
	switch {
	case !slices.ContainsFunc(request.Messages, func(m hostfuncs.ModelMessage) bool { return strings.Contains(m.Content, r.prompt) }):
		return fault("expected %q in the request to the model", r.prompt)
	case r.isJSON && request.Schema == nil:
		return fault("the reply on line %d is json, but this request has no schema", r.line)
	}
	return r.text, r.failure
}

// unanswered fails a step even if the plugin made light of the error.
func (s *script) unanswered() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.faults...)
}

func (s *script) unused() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.replies) > 0 {
		return fmt.Errorf("the plugin never asked the model for the reply on line %d", s.replies[0].line)
	}
	return nil
}

package cases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A call goes straight to a handler.
type call struct {
	kind  bundle.Kind
	name  string
	input json.RawMessage
	expected
	error, message string
	refusal        *string // a part of the public text, or "" if there must be none
	save           string

	sign   string           // a webhook's: the key that signs its request
	from   int              // a migration's: the version of stored
	stored map[string]datum // likewise
}

// A datum is a stored value, or a file in /data.
type datum struct {
	value json.RawMessage
	file  file
}

var (
	errorKinds = []string{"invalid", "failed", "timeout", "too_large", "disabled", "not_granted"}
	saveName   = regexp.MustCompile(`^\w*$`)
)

func readCall(node yamlNode, kind bundle.Kind) call {
	c := call{kind: kind, name: required(node.get(string(kind))), error: node.get("error").text(), message: node.get("message").text()}
	if kind == bundle.Migrate {
		c.readMigration(node)
	} else {
		c.input, c.expected, c.save = readInput(node.get("input")), readExpected(node), node.get("save").text()
	}
	if kind == bundle.Webhook {
		c.sign = node.get("sign").text()
	}
	fails := node.get("error").given()
	if refusal := node.get("refusal"); refusal.given() {
		c.refusal = new(refusal.text())
		if !fails && *c.refusal != "" {
			fails, c.error = true, "invalid"
		}
	}
	switch {
	case fails && !slices.Contains(errorKinds, c.error):
		node.get("error").failf("expected one of %s; text to look for goes in message", strings.Join(errorKinds, ", "))
	case fails && (c.given() || c.save != ""):
		node.failf("a call that fails has no result to check or save")
	case !fails && c.message != "":
		node.get("message").failf("is a part of an error's text, so it needs error")
	case !fails && c.refusal != nil:
		node.get("refusal").failf("with no text it means that an error is private, so it needs error")
	case !saveName.MatchString(c.save) || c.save == "input" || c.save == "result":
		node.get("save").failf("expected a name of letters, digits and _, other than input and result")
	}
	return c
}

func (c *call) readMigration(node yamlNode) {
	c.name, c.input, c.stored = string(bundle.Migrate), json.RawMessage("{}"), map[string]datum{}
	node.get("migrate").bind(&c.from)
	for _, member := range node.get("stored").members() {
		if strings.HasPrefix(member.Key, "/data/") {
			c.stored[member.Key] = datum{file: readContent(member)}
		} else {
			c.stored[member.Key] = datum{value: member.asJSON()}
		}
	}
	if len(c.stored) == 0 {
		node.failf("migrate needs stored: the user's data as that version left it. A user with none is not migrated")
	}
}

func readInput(node yamlNode) json.RawMessage {
	if node.isNull() {
		return json.RawMessage("{}")
	}
	if !node.isMapping() {
		node.failf("expected a mapping, such as {text: tea}")
	}
	return node.asJSON()
}

func (c call) String() string {
	if c.kind == bundle.Migrate {
		return fmt.Sprint("migrate ", c.from)
	}
	return string(c.kind) + " " + c.name
}

func (c call) run(ctx context.Context, s *session, v visitor) error {
	send, err := c.prepare(ctx, s, v)
	if err != nil {
		return err
	}
	result, err := send()
	var public string
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		public = refusal.Text
	}
	switch kind := kindOf(err); {
	case err == nil && c.error != "":
		return fmt.Errorf("expected the error %s, but it returned %.2000s", c.error, result)
	case err == nil:
		s.saved[c.save] = decode(result)
		return c.check(result, s.saved)
	case c.error == "":
		return fmt.Errorf("expected a result, but got the error %s: %s", kind, describe(err))
	case kind != c.error:
		return fmt.Errorf("expected the error %s, but got %s: %s", c.error, kind, describe(err))
	case !strings.Contains(describe(err), c.message):
		return fmt.Errorf("expected %q in the error: %s", c.message, describe(err))
	case c.refusal == nil:
	case *c.refusal == "" && public != "":
		return fmt.Errorf("expected a private error, but its caller is told %q", public)
	case *c.refusal != "" && public == "":
		return fmt.Errorf("expected a refusal, but the error is private, so its caller is not told why: %w", err)
	case !strings.Contains(public, *c.refusal):
		return fmt.Errorf("expected %q in the refusal %q", *c.refusal, public)
	}
	return nil
}

// prepare gives the function that makes the call. Its own errors are the test's, which no expectation can match.
func (c call) prepare(ctx context.Context, s *session, v visitor) (send func() ([]byte, error), err error) {
	handler := s.plugin.Handler(c.kind, c.name)
	if handler == nil {
		return nil, fmt.Errorf("the plugin has no such %s; it has %s", c.kind, s.handlers())
	}
	written, err := s.saved.fill(c.input)
	if err != nil {
		return nil, err
	}
	input := encode(written)
	invoke := func(input []byte) ([]byte, error) {
		return s.registry.Call(ctx, runtime.Call{
			Kind: c.kind, Namespace: s.plugin.Namespace, Name: c.name, Input: input,
			Principal: v.principal, ThreadID: v.thread, Folders: v.folders, Present: func(paths []string) { s.presented = paths },
		})
	}
	switch c.kind {
	case bundle.Hook:
		input, err = standin.Input(handler, input)
	case bundle.Migrate:
		err = c.seed(ctx, s, v)
	case bundle.Webhook:
		request, err := standin.ReadRequest(input)
		if err == nil && c.sign != "" {
			request, err = request.Signed(handler, c.sign)
		}
		return func() ([]byte, error) {
			answer, err := s.server.Deliver(s.plugin, v.principal.UserID, handler, request, invoke)
			return encode(struct {
				Status int             `json:"status"`
				JSON   json.RawMessage `json:"json,omitempty"`
				Text   *string         `json:"text,omitempty"`
			}(answer)), err
		}, err
	}
	return func() ([]byte, error) { return invoke(input) }, err
}

func (c call) seed(ctx context.Context, s *session, v visitor) (err error) {
	stored := map[string][]byte{}
	for key, data := range c.stored {
		stored[key] = data.value
		if data.value == nil {
			stored[key], err = data.file.content(s.File)
		}
		if err != nil {
			return err
		}
	}
	return standin.Seed(ctx, &s.storage, s.plugin, v.principal.UserID, c.from, stored)
}

// describe gives an error's text with that of its refusal, which a server keeps out of its log.
func describe(err error) string {
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		return err.Error() + ": " + refusal.Text
	}
	return fmt.Sprint(err)
}

func kindOf(err error) string {
	is := func(kinds ...error) bool {
		return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	}
	switch {
	case is(runtime.ErrInvalidInput, runtime.ErrSchema):
		return "invalid"
	case is(runtime.ErrTimeout):
		return "timeout"
	case is(runtime.ErrInputTooLarge, runtime.ErrResultTooLarge):
		return "too_large"
	case is(runtime.ErrDisabled):
		return "disabled"
	case is(runtime.ErrNotGranted):
		return "not_granted"
	}
	return "failed"
}

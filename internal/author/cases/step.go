package cases

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A step is a call or a turn of conversation, and what must hold after it.
type step struct {
	line         int
	user, thread string
	log          string
	files        []file
	doing        interface {
		fmt.Stringer
		run(context.Context, *session, visitor) error
	}
}

func readStep(node yamlNode) step {
	s := step{
		line: node.Line, user: cmp.Or(node.get("user").text(), "local"), thread: cmp.Or(node.get("thread").text(), "test"),
		log: node.get("log").text(), files: readFiles(node.get("files")),
	}
	var keys []string
	var given []bundle.Kind
	for _, kind := range bundle.Kinds() {
		keys = append(keys, string(kind))
		if node.get(string(kind)).given() {
			given = append(given, kind)
		}
	}
	switch say := node.get("say").given(); {
	case len(given) == 1 && !say:
		s.doing = readCall(node, given[0])
	case len(given) == 0 && say:
		s.doing = readTurn(node)
	default:
		node.failf("a step needs exactly one of %s and say", strings.Join(keys, ", "))
		// Their other keys are not the fault.
		readCall(node, bundle.Action)
		readTurn(node)
	}
	return s
}

// A call goes straight to a handler.
type call struct {
	kind  bundle.Kind
	name  string
	input json.RawMessage
	expected
	error, message string
	save           string
}

var (
	errorKinds = []string{"invalid", "failed", "timeout", "too_large", "disabled"}
	saveName   = regexp.MustCompile(`^\w*$`)
)

func readCall(node yamlNode, kind bundle.Kind) call {
	c := call{
		kind: kind, name: required(node.get(string(kind))), input: readInput(node.get("input")), expected: readExpected(node),
		error: node.get("error").text(), message: node.get("message").text(), save: node.get("save").text(),
	}
	switch fails := node.get("error").given(); {
	case fails && !slices.Contains(errorKinds, c.error):
		node.get("error").failf("expected one of %s; text to look for goes in message", strings.Join(errorKinds, ", "))
	case fails && (c.given() || c.save != ""):
		node.failf("a call that fails has no result to check or save")
	case !fails && c.message != "":
		node.get("message").failf("is a part of an error's text, so it needs error")
	case !saveName.MatchString(c.save) || c.save == "input" || c.save == "result":
		node.get("save").failf("expected a name of letters, digits and _, other than input and result")
	}
	return c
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

func (c call) String() string { return string(c.kind) + " " + c.name }

func (c call) run(ctx context.Context, s *session, v visitor) error {
	input, err := s.saved.fill(c.input)
	if err != nil {
		return err
	}
	result, err := s.registry.Call(ctx, runtime.Call{
		Kind: c.kind, Namespace: s.plugin.Namespace, Name: c.name, Input: encode(input),
		Principal: v.principal, ThreadID: v.thread, Folders: v.folders,
	})
	switch kind := kindOf(err); {
	case errors.Is(err, runtime.ErrNoHandler):
		return fmt.Errorf("the plugin has no such %s; it has %s", c.kind, s.handlers())
	case err == nil && c.error != "":
		return fmt.Errorf("expected the error %s, but it returned %.2000s", c.error, result)
	case err == nil:
		s.saved[c.save] = decode(result)
		return c.check(result, s.saved)
	case c.error == "":
		return fmt.Errorf("expected a result, but got the error %s: %w", kind, err)
	case kind != c.error:
		return fmt.Errorf("expected the error %s, but got %s: %w", c.error, kind, err)
	case !strings.Contains(err.Error(), c.message):
		return fmt.Errorf("expected %q in the error: %w", c.message, err)
	}
	return nil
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
	}
	return "failed"
}

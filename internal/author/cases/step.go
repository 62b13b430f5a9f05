package cases

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A step is a call, a turn of conversation or a wait, and what must hold after it.
type step struct {
	line         int
	user, thread string
	log          string
	files        []file
	model        []modelReply
	effects      effects
	doing        doing
}

type doing interface {
	fmt.Stringer
	run(context.Context, *session, visitor) error
}

func readStep(node yamlNode) step {
	s := step{
		line: node.Line, user: cmp.Or(node.get("user").text(), "local"), thread: cmp.Or(node.get("thread").text(), "test"),
		log: node.get("log").text(), files: readFiles(node.get("files")), effects: readEffects(node),
	}
	for _, item := range node.get("model").items() {
		s.model = append(s.model, readModelReply(item))
	}
	var keys, given []string
	for _, kind := range append(bundle.Kinds(), bundle.Migrate) {
		keys = append(keys, string(kind))
	}
	keys = append(keys, "wait", "say")
	for _, key := range keys {
		if node.get(key).given() {
			given = append(given, key)
		}
	}
	if len(given) != 1 {
		node.failf("a step needs exactly one of %s and say", strings.Join(keys[:len(keys)-1], ", "))
		given = keys // Their other keys are not the fault.
	}
	for _, key := range given {
		switch key {
		case "say":
			s.doing = readTurn(node)
		case "wait":
			s.doing = readWait(node.get(key))
		default:
			s.doing = readCall(node, bundle.Kind(key))
		}
	}
	return s
}

package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// maxWords bounds, in characters, a hook's reason for a denial and its question.
const maxWords = 2000

// Use is a call of a tool.
type Use struct {
	// Tool is the name that a model sees.
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
}

// Verdict is what the before_tool hooks make of a call.
type Verdict struct {
	// Denial, if set, says why the call must not run.
	Denial string `json:"-"`
	// Args, if set, take the place of the call's own.
	Args json.RawMessage `json:"args,omitempty"`
	// Questions must all be answered with a yes before the call runs.
	Questions []Question `json:"questions,omitempty"`
	// Heard are the IDs of the hooks that have passed the call.
	Heard []string `json:"heard,omitempty"`
}

// Question is what a hook asks the user about a call.
type Question struct {
	// Plugin is the namespace, and Hook the handler's name.
	Plugin string `json:"plugin"`
	Hook   string `json:"hook"`
	Title  string `json:"plugin_title"`
	Text   string `json:"question"`
}

// BeforeTool asks the hooks about a call of a tool whose arguments have the given schema.
// It fails only if ctx has ended.
func (s *Set) BeforeTool(ctx context.Context, use Use, schema json.RawMessage) (Verdict, error) {
	return s.judge(ctx, use, schema, Verdict{}, false)
}

// judge adds to v the hooks that it has not heard. fixed means that a person may have been
// shown the arguments as v has them, so a hook that would change them denies the call.
func (s *Set) judge(ctx context.Context, use Use, schema json.RawMessage, v Verdict, fixed bool) (Verdict, error) {
	hooks := slices.DeleteFunc(slices.Clone(s.at[hostfuncs.BeforeTool]), func(k hook) bool { return slices.Contains(v.Heard, k.id()) })
	if v.Args != nil {
		use.Args = v.Args
	}
	if len(hooks) > 0 && ambiguous(use.Args, schema) {
		return Verdict{Denial: "this call was denied, because an argument is given twice, or is not spelt as the tool's schema has it"}, nil
	}
	lastChange := 0
	for i, k := range hooks {
		changed, err := s.hear(ctx, k, use, &v)
		switch {
		case err != nil || v.Denial != "":
			return v, err
		case changed != nil && (fixed || ambiguous(changed, schema)):
			return s.deny(ctx, k, use, fmt.Sprintf("this call was denied, because the plugin %s changed its arguments in a way that can't be checked", k.namespace())), nil
		case changed != nil:
			use.Args, v.Args, lastChange = changed, changed, i
			s.audit(ctx, "a hook changed a tool call's arguments", "hook", k.namespace(), use.Tool)
		}
		v.Heard = append(v.Heard, k.id())
	}
	// An earlier hook is a guard too, so it must pass the arguments that will run. It can't change
	// them again, but one that the operator requires must be content with them.
	for _, k := range hooks[:lastChange] {
		changed, err := s.hear(ctx, k, use, &v)
		if err != nil || v.Denial != "" {
			return v, err
		}
		if changed != nil && k.plugin.HooksRequired() {
			return s.deny(ctx, k, use, fmt.Sprintf("this call was denied, because the plugin %s does not accept what another made of its arguments", k.namespace())), nil
		}
	}
	return v, nil
}

// hear records one hook's denial or question in v, and returns the arguments if it would change them.
func (s *Set) hear(ctx context.Context, k hook, use Use, v *Verdict) (json.RawMessage, error) {
	input, err := encode(use)
	if err != nil {
		*v = Verdict{Denial: "this call was denied, because its arguments are not JSON"}
		return nil, nil
	}
	result, err := s.call(ctx, k, hostfuncs.BeforeTool, input)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		*v = s.deny(ctx, k, use, "this call was denied, because "+err.Error())
	case result.Deny != nil:
		*v = s.deny(ctx, k, use, fmt.Sprintf("the plugin %s denied this call: %s", k.namespace(), words(*result.Deny, "no reason was given")))
	case result.Ask != nil:
		question := Question{k.namespace(), k.name, k.plugin.Contribution().Title, words(*result.Ask, "Allow this call?")}
		v.Questions = append(slices.DeleteFunc(v.Questions, func(q Question) bool { return q.Plugin == question.Plugin && q.Hook == k.name }), question)
	case result.Args != nil && !bytes.Equal(normal(result.Args), normal(use.Args)):
		args := jsontext.Value(result.Args)
		_ = args.Compact() // It has been read as JSON.
		return json.RawMessage(args), nil
	}
	return nil, nil
}

func (s *Set) deny(ctx context.Context, k hook, use Use, why string) Verdict {
	s.audit(ctx, "a hook denied a tool call", "denial", k.namespace(), use.Tool)
	return Verdict{Denial: why}
}

func words(text, otherwise string) string {
	if text = strings.TrimSpace(text); text == "" {
		return otherwise
	}
	return excerpt.Head(text, maxWords)
}

// normal gives JSON without the white space, escapes and order of keys that an encoder happened to choose.
func normal(text json.RawMessage) []byte {
	value := jsontext.Value(text).Clone()
	if value.Format(jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return text
	}
	return value
}

// ambiguous reports whether a hook and a tool could read args differently. Decoders differ on a key that
// is given twice, and Go's takes "Path" for "path", which a hook that checks "path" would not see.
func ambiguous(args, schema json.RawMessage) (found bool) {
	if !jsontext.Value(args).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return true
	}
	declared := gjson.GetBytes(schema, "properties").Map()
	gjson.ParseBytes(args).ForEach(func(key, _ gjson.Result) bool {
		if _, exact := declared[key.Str]; !exact {
			for name := range declared {
				found = found || strings.EqualFold(name, key.Str)
			}
		}
		return !found
	})
	return found
}

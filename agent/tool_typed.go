package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	infer "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// NewTool returns a tool whose arguments are the struct Args. Its schema comes from the
// struct's tags: a field is required unless its json tag says omitempty, and the tags
// jsonschema and jsonschema_description add to it.
//
//	type search struct {
//		Query string `json:"query" jsonschema_description:"Words to look for."`
//		Sort  string `json:"sort,omitempty" jsonschema:"enum=newest,enum=oldest"`
//	}
//
// Arguments that don't fit are answered with an error, and run is not called. Unknown
// and null arguments are ignored. Args must not refer to itself.
func NewTool[Args any](name, description string, run func(ctx context.Context, call Call, args Args) (Result, error)) Tool {
	reflector := infer.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	inferred := reflector.Reflect(new(Args))
	inferred.Version = ""
	schema, _ := marshal(inferred) // New refuses a tool whose schema is not JSON
	compiled := sync.OnceValues(func() (*jsonschema.Schema, error) { return compileSchema(schema) })
	return Tool{Name: name, Description: description, Schema: schema, Run: func(ctx context.Context, call Call) (Result, error) {
		validator, err := compiled()
		if err != nil {
			return Result{}, err
		}
		var args Args
		if err = validateArgs(validator, call.Args); err == nil {
			err = json.Unmarshal(call.Args, &args)
		}
		if err != nil {
			return Result{Text: fmt.Sprintf("Error: invalid arguments: %.500s", err), IsError: true}, nil
		}
		return run(ctx, call, args)
	}}
}

func compileSchema(schema []byte) (*jsonschema.Schema, error) {
	const url = "urn:tool"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(url, document); err != nil {
		return nil, err
	}
	return compiler.Compile(url)
}

func validateArgs(schema *jsonschema.Schema, args []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(args))
	if err != nil {
		return err
	}
	if object, ok := value.(map[string]any); ok {
		maps.DeleteFunc(object, func(_ string, v any) bool { return v == nil })
	}
	if err := schema.Validate(value); err != nil {
		_, faults, _ := strings.Cut(err.Error(), "\n") // the first line only names the schema
		return errors.New(faults)
	}
	return nil
}

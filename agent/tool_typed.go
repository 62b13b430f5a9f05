package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/deerflow-wasm/deerflow/internal/schema"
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
	s := schemaOf(reflect.TypeFor[Args]())
	return Tool{Name: name, Description: description, Schema: s.text, Run: func(ctx context.Context, call Call) (Result, error) {
		validator, err := s.compiled()
		if err != nil {
			return Result{}, err
		}
		var args Args
		given := schema.Coerce(s.text, call.Args)
		err = validator.Validate(ctx, given)
		if err == nil {
			err = json.Unmarshal(given, &args)
		}
		if err != nil {
			return Result{Text: "Error: invalid arguments: " + err.Error(), IsError: true}, nil
		}
		return run(ctx, call, args)
	}}
}

type argsSchema struct {
	text     json.RawMessage
	compiled func() (*schema.Schema, error)
}

// argsSchemas is by reflect.Type. A server makes its tools anew for every run.
var argsSchemas sync.Map

func schemaOf(t reflect.Type) argsSchema {
	if s, ok := argsSchemas.Load(t); ok {
		return s.(argsSchema)
	}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	inferred := reflector.ReflectFromType(t)
	inferred.Version = ""
	text, _ := marshal(inferred) // New refuses a tool whose schema is not JSON
	s := argsSchema{text, sync.OnceValues(func() (*schema.Schema, error) { return new(schema.Compiler).Compile(text) })}
	argsSchemas.Store(t, s)
	return s
}

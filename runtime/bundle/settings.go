package bundle

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	enabledKey       = "enabled"
	maxFields        = 32 // with "enabled"
	defaultMaxLength = 256
	maxMaxLength     = 4096
)

var (
	namespaceName = spelt(`[a-z][a-z0-9_.-]{0,95}`)
	fieldKey      = spelt(`[a-z][a-z0-9_]{0,63}`)
)

// Field is one setting of a deployment. It is not secret.
type Field struct {
	Key         string
	Title       string
	Description string
	// Kind is "boolean", "integer" or "string".
	Kind string
	// Value is a bool, an int64 or a string, as Kind says.
	Value any
	// Minimum and Maximum bound an integer, where they are not nil.
	Minimum, Maximum *int64
	// MaxLength bounds a string, in code points.
	MaxLength int
}

func (d *declarer) namespace() error {
	if err := d.decode(d.in.Namespace, &d.out.Namespace, msgNamespace, "namespace"); err != nil {
		return err
	}
	for i, tool := range d.out.Tools {
		d.out.Tools[i].ModelName = ToolName(d.out.Namespace, tool.Name)
	}
	return namespaceName.check(d.out.Namespace, msgNamespace, d.at("namespace"))
}

func (d *declarer) title() error {
	if err := d.decode(d.in.Title, &d.out.Title, msgSettings, "title"); err != nil {
		return err
	}
	if strings.TrimSpace(d.out.Title) == "" {
		return problem(msgSettings, d.at("title"), "give the plugin a title")
	}
	return nil
}

func (d *declarer) settings() error {
	if len(d.in.Fields) >= maxFields {
		return problem(msgSettings, d.at("fields"), `there are %d; declare at most %d, since the host adds "enabled"`, len(d.in.Fields), maxFields-1)
	}
	enabled := Field{Key: enabledKey, Kind: "boolean"}
	if absent(d.in.Enabled) {
		d.in.Enabled = jsontext.Value("false")
	}
	if err := d.setValue(&enabled, d.in.Enabled, enabledKey); err != nil {
		return err
	}
	d.out.Enabled = enabled.Value == true

	for i, value := range d.in.Fields {
		field, err := d.field(value, fmt.Sprintf("fields[%d]", i))
		if err != nil {
			return err
		}
		d.out.Fields = append(d.out.Fields, field)
	}
	return nil
}

func (d *declarer) field(value jsontext.Value, key string) (Field, error) {
	var in struct {
		Key         string         `json:"key"`
		Title       string         `json:"title"`
		Kind        string         `json:"kind"`
		Default     jsontext.Value `json:"default"`
		Description string         `json:"description"`
		Minimum     jsontext.Value `json:"minimum"`
		Maximum     jsontext.Value `json:"maximum"`
		MaxLength   jsontext.Value `json:"max_length"`
	}
	if err := d.decode(value, &in, msgField, key); err != nil {
		return Field{}, err
	}
	f := Field{Key: in.Key, Title: in.Title, Description: in.Description, Kind: in.Kind}
	if err := d.identifyField(f, key); err != nil {
		return f, err
	}

	length := int64(defaultMaxLength)
	if err := d.decode(in.MaxLength, &length, msgLengthBound, key+".max_length"); err != nil {
		return f, err
	}
	if length < 1 || length > maxMaxLength {
		return f, problem(msgLengthBound, d.at(key+".max_length"), "it is %d, and must be from 1 to %d", length, maxMaxLength)
	}
	f.MaxLength = int(length)

	if err := d.decode(in.Minimum, &f.Minimum, msgNumericBounds, key+".minimum"); err != nil {
		return f, err
	}
	if err := d.decode(in.Maximum, &f.Maximum, msgNumericBounds, key+".maximum"); err != nil {
		return f, err
	}
	if f.Minimum != nil && f.Maximum != nil && *f.Minimum > *f.Maximum {
		return f, problem(msgNumericBounds, d.at(key), "the minimum, %d, must not be above the maximum, %d", *f.Minimum, *f.Maximum)
	}
	err := d.setValue(&f, in.Default, key+".default")
	return f, err
}

func (d *declarer) identifyField(f Field, key string) error {
	if err := fieldKey.check(f.Key, msgField, d.at(key+".key")); err != nil {
		return err
	}
	switch {
	case f.Key == enabledKey:
		return problem(msgField, d.at(key+".key"), `the host adds "enabled" itself; remove this field`)
	case d.out.hasField(f.Key):
		return problem(msgField, d.at(key+".key"), "an earlier field has the key %q; rename one", f.Key)
	case strings.TrimSpace(f.Title) == "":
		return problem(msgField, d.at(key+".title"), "give %q a title", f.Key)
	case kindExamples[f.Kind] == "":
		return problem(msgField, d.at(key+".kind"), "%.40q must be boolean, integer or string", f.Kind)
	}
	return nil
}

func (c *Contribution) hasField(key string) bool {
	return slices.ContainsFunc(c.Fields, func(f Field) bool { return f.Key == key })
}

// setValue checks the declared value even when the operator replaces it, so that
// a bundle is not broken for only some of its operators.
func (d *declarer) setValue(f *Field, declared jsontext.Value, key string) error {
	var value any
	var integer int64
	if peek(declared, &value); declared.Kind() == '0' && json.Unmarshal(declared, &integer) == nil {
		value = integer
	}
	if err := f.set(value, d.at(key)); err != nil {
		return err
	}
	if value, ok := d.config[f.Key]; ok {
		return f.set(widen(value), placeIn("config", f.Key))
	}
	return nil
}

var kindExamples = map[string]string{
	"boolean": "true or false, with no quotes",
	"integer": "a whole number, with no quotes or decimal point",
	"string":  "text in quotes",
}

func (f *Field) set(value any, place string) error {
	var kind string
	switch value.(type) {
	case bool:
		kind = "boolean"
	case int64:
		kind = "integer"
	case string:
		kind = "string"
	}
	if kind != f.Kind {
		return problem(f.Key+": expected "+f.Kind, place, "write %s", kindExamples[f.Kind])
	}
	switch value := value.(type) {
	case int64:
		if f.Minimum != nil && value < *f.Minimum {
			return problem(f.Key+": outside allowed range", place, "it is %d, and must be at least %d", value, *f.Minimum)
		}
		if f.Maximum != nil && value > *f.Maximum {
			return problem(f.Key+": outside allowed range", place, "it is %d, and must be at most %d", value, *f.Maximum)
		}
	case string:
		if n := utf8.RuneCountInString(value); n > f.MaxLength {
			return problem(fmt.Sprintf("%s: maximum length is %d", f.Key, f.MaxLength), place, "it has %d characters; shorten it", n)
		}
	}
	f.Value = value
	return nil
}

// widen gives an integer of any Go type as an int64: decoders differ in which they choose.
func widen(value any) any {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int()
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint())
	}
	return value
}

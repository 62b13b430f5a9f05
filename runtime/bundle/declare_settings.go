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

func (d *declarer) namespace() {
	d.decode(d.in.Namespace, &d.out.Namespace, ruleNamespace, d.at("namespace"))
	d.spell(namespaceName, d.out.Namespace, ruleNamespace, d.at("namespace"))
	for i, h := range d.out.Handlers {
		if h.Kind == Tool {
			d.out.Handlers[i].ModelName = ToolName(d.out.Namespace, h.Name)
		}
	}
}

func (d *declarer) title() {
	d.decode(d.in.Title, &d.out.Title, ruleSettings, d.at("title"))
	if strings.TrimSpace(d.out.Title) == "" {
		d.report(ruleSettings, d.at("title"), "give the plugin a title")
	}
}

func (d *declarer) settings() {
	if len(d.in.Fields) >= maxFields {
		d.report(ruleSettings, d.at("fields"), `there are %d; declare at most %d, since the host adds "enabled"`, len(d.in.Fields), maxFields-1)
	}
	enabled := Field{Key: enabledKey, Kind: "boolean"}
	if absent(d.in.Enabled) {
		d.in.Enabled = jsontext.Value("false")
	}
	d.setValue(&enabled, d.in.Enabled, d.at(enabledKey))
	d.out.Enabled = enabled.Value == true

	for i, value := range d.in.Fields[:min(len(d.in.Fields), maxProblems)] {
		d.out.Fields = append(d.out.Fields, d.field(value, d.at("fields").item(i)))
	}
}

func (d *declarer) field(value jsontext.Value, at place) Field {
	var in struct {
		Key         string         `json:"key"`
		Title       string         `json:"title"`
		Kind        string         `json:"kind"`
		Default     jsontext.Value `json:"default"`
		Description string         `json:"description"`
		Minimum     jsontext.Value `json:"minimum"`
		Maximum     jsontext.Value `json:"maximum"`
		MaxLength   jsontext.Value `json:"max_length"`
		Scope       string         `json:"scope"`
	}
	if !d.decode(value, &in, ruleField, at) {
		return Field{}
	}
	f := Field{Key: in.Key, Title: in.Title, Description: in.Description, Kind: in.Kind, PerUser: in.Scope == "user"}
	d.identifyField(f, at)
	if !slices.Contains([]string{"", "deployment", "user"}, in.Scope) {
		d.report(ruleField, at.at("scope"), "%.40q must be deployment or user", in.Scope)
	}

	length := int64(defaultMaxLength)
	if !d.decode(in.MaxLength, &length, ruleLengthBound, at.at("max_length")) || length < 1 || length > maxMaxLength {
		d.report(ruleLengthBound, at.at("max_length"), "it is %d, and must be from 1 to %d", length, maxMaxLength)
		length = maxMaxLength
	}
	f.MaxLength = int(length)

	if !d.decode(in.Minimum, &f.Minimum, ruleNumericBounds, at.at("minimum")) {
		f.Minimum = nil
	}
	if !d.decode(in.Maximum, &f.Maximum, ruleNumericBounds, at.at("maximum")) {
		f.Maximum = nil
	}
	if f.Minimum != nil && f.Maximum != nil && *f.Minimum > *f.Maximum {
		d.report(ruleNumericBounds, at, "the minimum, %d, must not be above the maximum, %d", *f.Minimum, *f.Maximum)
		f.Minimum, f.Maximum = nil, nil
	}
	if kindExamples[f.Kind] != "" {
		d.setValue(&f, in.Default, at.at("default"))
	}
	return f
}

func (d *declarer) identifyField(f Field, at place) {
	d.spell(fieldKey, f.Key, ruleField, at.at("key"))
	if f.Key == enabledKey {
		d.report(ruleField, at.at("key"), `the host adds "enabled" itself; remove this field`)
	}
	if d.out.hasField(f.Key) {
		d.report(ruleField, at.at("key"), "an earlier field has the key %q; rename one", f.Key)
	}
	if strings.TrimSpace(f.Title) == "" {
		d.report(ruleField, at.at("title"), "give %.80q a title", f.Key)
	}
	if kindExamples[f.Kind] == "" {
		d.report(ruleField, at.at("kind"), "%.40q must be boolean, integer or string", f.Kind)
	}
}

func (c *Contribution) hasField(key string) bool {
	return slices.ContainsFunc(c.Fields, func(f Field) bool { return f.Key == key })
}

// setValue checks the declared value even when the operator replaces it, so that
// a bundle is not broken for only some of its operators.
func (d *declarer) setValue(f *Field, declared jsontext.Value, at place) {
	set := func(value any, at place) {
		if breach, fix := misfit(f, value); breach != "" {
			d.report(Rule{ID: ruleFieldValue.ID, Message: fmt.Sprintf("%.80s: %s", f.Key, breach)}, at, "%s", fix)
		}
		f.Value = value
	}
	var value any
	var integer int64
	peek(declared, &value)
	if declared.Kind() == '0' && json.Unmarshal(declared, &integer) == nil {
		value = integer
	}
	set(value, at)
	if value, ok := d.config[f.Key]; ok {
		set(widen(value), outside("config").at(f.Key))
	}
}

var kindExamples = map[string]string{
	"boolean": "true or false, with no quotes",
	"integer": "a whole number, with no quotes or decimal point",
	"string":  "text in quotes",
}

// misfit says in DeerFlow's words how a value does not fit f, if it does not.
func misfit(f *Field, value any) (breach, fix string) {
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
		return "expected " + f.Kind, "write " + kindExamples[f.Kind]
	}
	switch value := value.(type) {
	case int64:
		if f.Minimum != nil && value < *f.Minimum {
			return "outside allowed range", fmt.Sprintf("it is %d, and must be at least %d", value, *f.Minimum)
		}
		if f.Maximum != nil && value > *f.Maximum {
			return "outside allowed range", fmt.Sprintf("it is %d, and must be at most %d", value, *f.Maximum)
		}
	case string:
		if n := utf8.RuneCountInString(value); n > f.MaxLength {
			return fmt.Sprintf("maximum length is %d", f.MaxLength), fmt.Sprintf("it has %d characters; shorten it", n)
		}
	}
	return "", ""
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

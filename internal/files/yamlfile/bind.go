package yamlfile

import (
	"encoding"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// Bind stores a node in what target points to, by yaml tags, and expands the
// variables that it meets. A null leaves the target's default in place.
//
// The YAML library's decoder can't stand in: variables must be expanded only in
// settings that are read, and numbers too may come from one.
func (e Environment) Bind(n *Node, target any) error {
	return e.bindValue(n, reflect.ValueOf(target).Elem())
}

func (e Environment) bindValue(n *Node, v reflect.Value) error {
	if n.Kind == Null {
		return nil
	}
	switch custom := v.Addr().Interface().(type) {
	case yaml.InterfaceUnmarshaler:
		var placed error
		err := custom.UnmarshalYAML(func(target any) error {
			placed = e.Bind(n, target)
			return placed
		})
		if err != nil && placed == nil {
			return n.Errorf("%w", err)
		}
		return err
	case encoding.TextUnmarshaler:
		text, err := e.Expand(n)
		if err != nil {
			return err
		}
		if err := custom.UnmarshalText([]byte(text)); err != nil {
			return n.Errorf("%w", err)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return e.bindValue(n, v.Elem())
	case reflect.Struct, reflect.Map:
		if n.Kind != Mapping {
			return n.Errorf("expected indented lines of the form key: value")
		}
		if v.Kind() == reflect.Map {
			return e.bindMap(n, v)
		}
		return e.bindStruct(n, v)
	case reflect.Slice:
		items := n.Items()
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := e.bindValue(item, v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case reflect.Interface:
		return e.bindAny(n, v)
	}
	return e.bindScalar(n, v)
}

func (e Environment) bindStruct(n *Node, v reflect.Value) error {
	for field, value := range v.Fields() {
		var err error
		switch key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			err = e.bindValue(n, value)
		case key != "" && key != "-":
			err = e.bindValue(n.Get(key), value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Environment) bindMap(n *Node, v reflect.Value) error {
	v.Set(reflect.MakeMap(v.Type()))
	for _, child := range n.Children {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := e.bindValue(child, value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(child.Key).Convert(v.Type().Key()), value)
	}
	return nil
}

// bindAny gives a free-form setting the types that JSON has.
func (e Environment) bindAny(n *Node, v reflect.Value) error {
	var target any
	switch n.value.(type) {
	case string:
		target = new(string)
	case float64:
		target = new(float64)
	case nil:
		target = new([]any)
		if n.Kind == Mapping {
			target = new(map[string]any)
		}
	default:
		v.Set(reflect.ValueOf(n.value))
		return nil
	}
	err := e.Bind(n, target)
	v.Set(reflect.ValueOf(target).Elem())
	return err
}

// bindScalar leaves the value out of its errors, since it may be a secret.
func (e Environment) bindScalar(n *Node, v reflect.Value) error {
	text, err := e.Expand(n)
	if err != nil {
		return err
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		// DeerFlow reads YAML 1.1, which has these other words.
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			v.SetBool(true)
		case "false", "no", "off", "0":
			v.SetBool(false)
		default:
			return n.Errorf("expected true or false")
		}
	case v.CanInt():
		number, ok := parseNumber(text)
		if !ok || number != math.Trunc(number) || math.Abs(number) > 1<<53 || v.OverflowInt(int64(number)) {
			return n.Errorf("expected a whole number, such as 100")
		}
		v.SetInt(int64(number))
	case v.CanFloat():
		number, ok := parseNumber(text)
		if !ok {
			return n.Errorf("expected a number, such as 0.5")
		}
		v.SetFloat(number)
	default:
		panic("yamlfile: no rule for a setting of type " + v.Type().String())
	}
	return nil
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

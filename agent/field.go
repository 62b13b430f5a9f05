package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// maxFields is the most custom fields in a thread.
const maxFields = 256

var errTooManyFields = fmt.Errorf("%w: a thread can have at most %d custom fields", ErrInvalidInput, maxFields)

// Field is a custom part of the state, stored as JSON. Declare one as a variable:
//
//	var audit = agent.Field[[]string]{Name: "audit", Reduce: func(old, added []string) []string {
//		return append(old, added...)
//	}}
//
// Whoever may post a run's input or change a thread's state may also replace a
// field, so take a caller's authority from [Run.Principal], never from a field.
type Field[T any] struct {
	// Name is the field's key in the state's JSON. It cannot be a built-in key.
	Name string
	// Reduce combines the current value with an update. If nil, an update replaces it.
	Reduce func(current, update T) T
}

// Get returns a copy of the field's value, and whether the state has one of type T.
func (f Field[T]) Get(s State) (value T, ok bool) {
	if json.Unmarshal(s.fields[f.Name], &value) != nil {
		var zero T
		return zero, false
	}
	return value, true
}

// Set returns an entry for [Update.Fields] that passes value to the field's reducer.
func (f Field[T]) Set(value T) FieldUpdate {
	return FieldUpdate{name: f.Name, value: value, reduce: func(stored json.RawMessage) (any, error) {
		if f.Reduce == nil {
			return value, nil
		}
		var current T
		if stored != nil {
			if err := json.Unmarshal(stored, &current); err != nil {
				return nil, err
			}
		}
		return f.Reduce(current, value), nil
	}}
}

// FieldUpdate is a change to one custom field, made by [Field.Set].
type FieldUpdate struct {
	name   string
	value  any
	reduce func(stored json.RawMessage) (any, error)
}

func (u FieldUpdate) settle(stored json.RawMessage) (splice, error) {
	if u.name == "" || u.name == "__interrupt__" || slices.Contains(builtinKeys, u.name) {
		return splice{}, errors.New("the name is empty or reserved")
	}
	value, err := u.reduce(stored)
	if err != nil {
		return splice{}, err
	}
	encoded, err := marshal(value)
	return newSplice(u.name, stored, encoded), err
}

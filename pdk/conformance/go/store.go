package main

import (
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type operation struct {
	Do    string `json:"do"`
	Key   string `json:"key,omitempty"`
	Value any    `json:"value,omitempty"`
	After string `json:"after,omitempty"`
	Count int    `json:"count,omitempty"`
}

type operations struct {
	Shared bool        `json:"shared,omitempty"`
	Ops    []operation `json:"ops"`
	Then   string      `json:"then,omitempty"`
}

func store(c *pdk.Call, in operations) (results []any, err error) {
	storage := c.Storage()
	if in.Shared {
		storage = c.SharedStorage()
	}
	for _, op := range in.Ops {
		result, err := op.on(storage)
		if err != nil {
			result = fault(err)
		}
		results = append(results, result)
	}
	switch in.Then {
	case "refuse":
		return nil, pdk.Invalid("refused on purpose")
	case "fail":
		return nil, errors.New("failed on purpose")
	case "panic":
		panic("panicked on purpose")
	}
	return results, nil
}

func (op operation) on(s pdk.Storage) (result any, err error) {
	switch op.Do {
	case "get":
		_, err = s.Get(op.Key, &result)
	case "peek":
		_, err = s.Peek(op.Key, &result)
	case "put":
		err = s.Put(op.Key, op.Value)
	case "delete":
		err = s.Delete(op.Key)
	case "put_bytes":
		err = s.Put(op.Key, make([]byte, op.Count))
	case "get_bytes":
		var value []byte
		if found, err := s.Get(op.Key, &value); !found {
			return nil, err
		}
		result = len(value)
	case "fill":
		for i := range op.Count {
			err = errors.Join(err, s.Put(fmt.Sprintf("%s%04d", op.Key, i), i))
		}
	case "scan":
		entries := [][]any{}
		for entry, err := range s.Scan(op.Key, op.After) {
			var value any
			if err != nil {
				return nil, err
			} else if err := entry.Decode(&value); err != nil {
				return nil, err
			}
			entries = append(entries, []any{entry.Key, value})
		}
		result = entries
	case "keys":
		count, last := 0, ""
		for key, err := range s.Keys(op.Key, op.After) {
			if err != nil {
				return nil, err
			}
			count, last = count+1, key
		}
		result = []any{count, last}
	}
	return result, err
}

package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

// Records is all of a store's rows. It ends after an error.
type Records = iter.Seq2[store.Row, error]

// line is a row in records.jsonl.
type line struct {
	Table string `json:"table"`
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// failure is the last line of records that could not all be read.
type failure struct {
	Error string `json:"error"`
}

// In gives the records that a store holds when the first is asked for.
func In(ctx context.Context, s *store.Store) Records {
	return func(yield func(store.Row, error) bool) {
		enough := errors.New("no more is wanted")
		err := s.Export(ctx, func(row store.Row) error {
			if !yield(row, nil) {
				return enough
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			yield(store.Row{}, err)
		}
	}
}

// Encode writes records as lines of JSON. If they end in an error, Decode will give its text.
func Encode(w io.Writer, records Records) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	lines := json.NewEncoder(buffered)
	for row, err := range records {
		if err != nil {
			_, _ = lines.Encode(failure{err.Error()}), buffered.Flush()
			return err
		}
		if err := lines.Encode(line(row)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Decode undoes Encode. It is for r to say that it was cut short between two lines.
func Decode(r io.Reader) Records {
	return func(yield func(store.Row, error) bool) {
		for lines := json.NewDecoder(r); ; {
			var l struct {
				line
				failure
			}
			if err := lines.Decode(&l); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(store.Row{}, fmt.Errorf("the records are damaged or cut short: %w", err))
				return
			}
			if l.Error != "" {
				yield(store.Row{}, errors.New(l.Error))
				return
			}
			if !yield(store.Row(l.line), nil) {
				return
			}
		}
	}
}

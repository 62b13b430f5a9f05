package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// Format is the version of the records. It goes up when older programs could no
// longer use them safely.
const Format = 1

const meta kv.Table = "meta"

var formatKey = []byte("format")

// ErrNewerFormat means that a later version of deerflow wrote the data.
var ErrNewerFormat = errors.New("written by a newer deerflow")

// checkFormat stamps a new database and refuses one that this program cannot read.
// It writes to no other, so a server starts on a full disk.
func (s *Store) checkFormat(ctx context.Context) error {
	stamp, err := read(ctx, s, func(tx kv.Tx) (string, error) {
		stamp, _, err := tx.Get(meta, formatKey)
		return string(stamp), err
	})
	if err != nil {
		return err
	}
	if stamp == "" {
		return s.update(ctx, nil, func(tx kv.Tx) error { return tx.Put(meta, formatKey, []byte(strconv.Itoa(Format))) })
	}
	if found, err := strconv.Atoi(stamp); err != nil || found > Format {
		return fmt.Errorf("%w (format %s; this one reads up to %d): upgrade deerflow", ErrNewerFormat, stamp, Format)
	}
	return nil
}

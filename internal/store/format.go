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
//
//	1  a thread is its log
//	2  a thread also has its current state and its blobs, and a user has an account of the disk
const Format = 2

const meta kv.Table = "meta"

var (
	formatKey = []byte("format")
	// upgradingKey is in meta for as long as some records may be of an older format, or not yet counted.
	upgradingKey = []byte("upgrading")
)

// ErrNewerFormat means that a later version of deerflow wrote the data.
var ErrNewerFormat = errors.New("written by a newer deerflow")

// checkFormat stamps a new database, and refuses one that this program cannot read. It
// writes to none of the present format, so a server starts on a full disk.
func (s *Store) checkFormat(ctx context.Context, mayUpgrade bool) error {
	stamp, err := read(ctx, s, func(tx kv.Tx) (string, error) {
		stamp, _, err := tx.Get(meta, formatKey)
		return string(stamp), err
	})
	if err != nil {
		return err
	}
	restamp := func(tx kv.Tx) error { return tx.Put(meta, formatKey, []byte(strconv.Itoa(Format))) }
	switch found, err := strconv.Atoi(stamp); {
	case stamp == "":
		return s.update(ctx, nil, restamp)
	case err != nil || found > Format:
		return fmt.Errorf("%w (format %s; this one reads up to %d): upgrade deerflow", ErrNewerFormat, stamp, Format)
	case found == Format || !mayUpgrade:
		return nil
	}
	if err := s.refuseOlderPeers(ctx); err != nil {
		return err
	}
	// From here on an older version refuses the data, which it could no longer read whole.
	return s.update(ctx, nil, func(tx kv.Tx) error { return errors.Join(restamp(tx), tx.Put(meta, upgradingKey, nil)) })
}

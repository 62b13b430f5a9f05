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

// Format is that of the store's records, which is an older one only with Config.Salvage.
func (s *Store) Format() int { return s.format }

// readFormat gives 0 for a new database, and refuses one that this program cannot read.
func readFormat(tx kv.Tx) (int, error) {
	stamp, _, err := tx.Get(meta, formatKey)
	if err != nil || len(stamp) == 0 {
		return 0, err
	}
	found, err := strconv.Atoi(string(stamp))
	if err != nil || found > Format {
		return 0, fmt.Errorf("%w (format %s; this one reads up to %d): upgrade deerflow", ErrNewerFormat, stamp, Format)
	}
	return found, nil
}

// checkFormat stamps a new database, and begins the upgrade of an older one if it may. It
// writes to none of the present format, so a server starts on a full disk.
func (s *Store) checkFormat(ctx context.Context, mayUpgrade bool) error {
	found, err := read(ctx, s, readFormat)
	if err != nil {
		return err
	}
	if found != 0 && !mayUpgrade {
		s.format = found
		return nil
	}
	s.format = Format
	older := found != 0 && found < Format
	if older {
		if err := s.refuseOlderPeers(ctx); err != nil {
			return err
		}
	}
	// From here on an older version refuses the data, which it could no longer read whole.
	if s.cluster != nil {
		if err := s.cluster.Migrate(ctx); err != nil {
			return err
		}
	}
	if found == Format {
		return nil
	}
	return s.update(ctx, nil, func(tx kv.Tx) error {
		err := tx.Put(meta, formatKey, []byte(strconv.Itoa(Format)))
		if older {
			err = errors.Join(err, tx.Put(meta, upgradingKey, nil))
		}
		return err
	})
}

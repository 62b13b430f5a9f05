package hostfuncs

import (
	"context"
	"encoding/json"
)

const (
	maxScanEntries = 1000
	maxScanBytes   = 1 << 20 // a page always has room for its first entry
)

type scanOptions struct {
	Limit    int  `json:"limit"`
	KeysOnly bool `json:"keys_only"`
}

// page is the reply to a scan: a byte that is 1 if more keys follow, then a key
// frame and a value frame for each entry.
type page struct {
	scanOptions
	reply   []byte
	entries int
}

// add appends the entry unless it is a deletion, and reports whether the page is still open.
func (p *page) add(w Write) bool {
	if w.Delete {
		return true
	}
	if p.KeysOnly {
		w.Value = nil
	}
	if p.entries == p.Limit || p.entries > 0 && len(p.reply)+len(w.Key)+len(w.Value) > maxScanBytes {
		p.reply[0] = 1
		return false
	}
	p.reply = appendFrame(appendFrame(p.reply, w.Key), w.Value)
	p.entries++
	return true
}

func (p *page) closed() bool { return p.reply[0] == 1 }

// scan takes a prefix, a cursor (the last key of the page before) and options.
func (v *scopeView) scan(ctx context.Context, args [][]byte) ([]byte, error) {
	if len(args[0]) > maxKeyBytes || len(args[1]) > maxKeyBytes || len(args[2]) > maxKeyBytes {
		return nil, errorf(statusInvalid, "a scan's prefix, cursor and options have at most %d bytes each", maxKeyBytes)
	}
	p := page{reply: []byte{0}}
	if len(args[2]) > 0 && (json.Unmarshal(args[2], &p.scanOptions) != nil || p.Limit < 0) {
		return nil, errorf(statusInvalid, `a scan's options are empty, or like {"limit": 100, "keys_only": true}`)
	}
	if p.Limit == 0 || p.Limit > maxScanEntries {
		p.Limit = maxScanEntries
	}

	// Merge the call's writes into the stored entries. Each may hide one of
	// those, and one entry past the limit tells whether more follow.
	prefix, after := string(args[0]), string(args[1])
	pending := v.writes.within(prefix, after)
	err := v.session.storage.tx.Scan(ctx, v.scope, prefix, after, p.Limit+len(pending)+1, func(key string, value []byte) bool {
		for len(pending) > 0 && pending[0].Key <= key {
			write := pending[0]
			pending = pending[1:]
			if open := p.add(write); !open || write.Key == key {
				return open
			}
		}
		return p.add(Write{Key: key, Value: value})
	})
	if err != nil {
		return nil, v.session.storeFailure(ctx, err)
	}
	for ; len(pending) > 0 && !p.closed(); pending = pending[1:] {
		p.add(pending[0])
	}
	return p.reply, nil
}

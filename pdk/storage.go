package pdk

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Storage is an ordered map from keys of 1 to 1,024 bytes to values of up to 4 MiB.
//
// A call sees its own writes, and they are kept, all together, only if the
// handler succeeds. From its first use of storage a call has it to itself, so
// read, change, write is safe; other calls wait, so fetch before, not after.
// [Storage.Peek] is the one method that takes no lock.
//
// A []byte is stored as it is, and any other value as JSON.
type Storage struct {
	host              host.Conn
	get, peek, remove host.Func1
	put               host.Func2
	scan              host.Func3
}

// Storage is the calling user's data. No other user's can be reached.
func (c *Call) Storage() Storage {
	return Storage{c.host, host.StorageGet, host.StoragePeek, host.StorageDelete, host.StoragePut, host.StorageScan}
}

// SharedStorage is the data that all of the plugin's users share. It needs
// Permissions.SharedStorage. Using it locks the caller's own storage too.
func (c *Call) SharedStorage() Storage {
	return Storage{c.host, host.SharedGet, host.SharedPeek, host.SharedDelete, host.SharedPut, host.SharedScan}
}

// Get decodes the key's value into the pointer v. If there is none, it leaves v
// alone and reports false.
func (s Storage) Get(key string, v any) (found bool, err error) { return s.read(s.get, key, v) }

// Peek is Get that takes no lock and waits for none, for what a handler needs before a
// slow request. Another call may change the value at once, so Get it again to update it.
func (s Storage) Peek(key string, v any) (found bool, err error) { return s.read(s.peek, key, v) }

func (s Storage) read(f host.Func1, key string, v any) (found bool, err error) {
	reply := s.host.Call1(f, []byte(key))
	if reply[0] == statusNotFound {
		return false, nil
	}
	value, err := result(reply)
	if err != nil {
		return false, err
	}
	return true, Entry{key, value}.Decode(v)
}

// Put sets the key's value. It gives ErrLimit if the quota is used up.
func (s Storage) Put(key string, v any) (err error) {
	value, isBytes := v.([]byte)
	if !isBytes {
		value, err = encode(v)
		if err != nil {
			return err
		}
	}
	_, err = result(s.host.Call2(s.put, []byte(key), value))
	return err
}

// Delete removes the key, if it is there.
func (s Storage) Delete(key string) error {
	_, err := result(s.host.Call1(s.remove, []byte(key)))
	return err
}

// Entry is a key and its stored value.
type Entry struct {
	Key   string
	Value []byte
}

// Decode decodes the value into the pointer v, as Get does.
func (e Entry) Decode(v any) error {
	if bytes, ok := v.(*[]byte); ok {
		*bytes = e.Value
	} else if err := json.Unmarshal(e.Value, v); err != nil {
		return fmt.Errorf("the value stored at %q: %w", e.Key, err)
	}
	return nil
}

// Scan yields the entries whose keys have the prefix and sort after the key
// after, in order of key. Pass "" to start at the first, or the last key of an
// earlier scan to go on from there. An error is the last thing yielded.
//
// Entries are read a page at a time, so a write ahead of the loop may be missed.
func (s Storage) Scan(prefix, after string) iter.Seq2[Entry, error] {
	return s.entries(prefix, after, false)
}

// Keys is Scan without the cost of reading the values.
func (s Storage) Keys(prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		s.entries(prefix, after, true)(func(e Entry, err error) bool { return yield(e.Key, err) })
	}
}

func (s Storage) entries(prefix, after string, keysOnly bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		// Pages start small, for the loop that stops early, and grow to the host's most.
		for cursor, limit := after, 32; ; limit = min(4*limit, 1000) {
			options := `{"limit":` + strconv.Itoa(limit) + `,"keys_only":` + strconv.FormatBool(keysOnly) + `}`
			page, err := result(s.host.Call3(s.scan, []byte(prefix), []byte(cursor), []byte(options)))
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for frames := page[1:]; len(frames) > 0; {
				cursor = string(nextFrame(&frames))
				if !yield(Entry{cursor, nextFrame(&frames)}, nil) {
					return
				}
			}
			if more := page[0] == 1; !more {
				return
			}
		}
	}
}

// nextFrame takes the first byte string off a list of them, in which each has a
// little-endian uint32 length before it.
func nextFrame(list *[]byte) []byte {
	end := 4 + binary.LittleEndian.Uint32(*list)
	frame := (*list)[4:end:end]
	*list = (*list)[end:]
	return frame
}

func appendFrame(list, frame []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(list, uint32(len(frame))), frame...)
}

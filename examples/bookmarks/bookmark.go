package main

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

const maxBookmarks = 200

// A user's storage has three keys for each bookmark. The host commits a call's
// writes together, so they never disagree.
//
//	row/<countdown>              the bookmark; a scan gives the newest first
//	id/<id>                      the row's key
//	answer/<thread and message>  the bookmark's id
const rowPrefix = "row/"

type bookmark struct {
	ID        string `json:"id"`
	ThreadID  string `json:"thread_id"`
	MessageID string `json:"message_id"`
	Label     string `json:"label"`
	Text      string `json:"text"`
	CreatedAt string `json:"created_at"`
}

func (b bookmark) idKey() string { return "id/" + b.ID }

// answerKey is a hash because the two ids together may be longer than a key.
func (b bookmark) answerKey() string {
	hash := fnv.New128a()
	fmt.Fprintf(hash, "%q%q", b.ThreadID, b.MessageID)
	return fmt.Sprintf("answer/%x", hash.Sum(nil))
}

type answer struct {
	ThreadID  string `json:"thread_id" max:"128"`
	MessageID string `json:"message_id" max:"256"`
	Label     string `json:"label" max:"120"`
	Text      string `json:"text" max:"12000"`
}

type reference struct {
	ID string `json:"id" max:"64"`
}

type newLabel struct {
	reference
	Label string `json:"label" max:"120"`
}

// save keeps an answer. Saving it again gives the same id and changes nothing.
func save(c *pdk.Call, in answer) (reference, error) {
	if err := trim(&in.ThreadID, &in.MessageID, &in.Label, &in.Text); err != nil {
		return reference{}, err
	}
	storage := c.Storage()
	b := bookmark{newID(), in.ThreadID, in.MessageID, in.Label, in.Text, time.Now().UTC().Format(time.DateTime)}
	var saved reference
	if found, err := storage.Get(b.answerKey(), &saved); found || err != nil {
		return saved, err
	}
	key, err := nextRowKey(storage)
	if err != nil {
		return reference{}, err
	}
	saved.ID = b.ID
	return saved, errors.Join(storage.Put(key, b), storage.Put(b.idKey(), key), storage.Put(b.answerKey(), saved))
}

// nextRowKey gives a key that sorts before every row, if there is room for one more.
func nextRowKey(storage pdk.Storage) (string, error) {
	rows, newest := 0, uint64(math.MaxUint64)
	for key, err := range storage.Keys(rowPrefix, "") {
		if err == nil && rows == 0 {
			newest, err = strconv.ParseUint(key[len(rowPrefix):], 16, 64)
		}
		if err != nil {
			return "", err
		}
		rows++
	}
	if rows >= maxBookmarks {
		return "", pdk.Invalid("a user may keep %d bookmarks", maxBookmarks)
	}
	return fmt.Sprintf("%s%016x", rowPrefix, newest-1), nil
}

func get(c *pdk.Call, in reference) (bookmark, error) {
	_, b, err := find(c.Storage(), in.ID)
	return b, err
}

func rename(c *pdk.Call, in newLabel) (reference, error) {
	if err := trim(&in.Label); err != nil {
		return reference{}, err
	}
	key, b, err := find(c.Storage(), in.ID)
	if err != nil {
		return reference{}, err
	}
	b.Label = in.Label
	return reference{b.ID}, c.Storage().Put(key, b)
}

func remove(c *pdk.Call, in reference) (reference, error) {
	storage := c.Storage()
	key, b, err := find(storage, in.ID)
	if err != nil {
		return reference{}, err
	}
	return reference{b.ID}, errors.Join(storage.Delete(key), storage.Delete(b.idKey()), storage.Delete(b.answerKey()))
}

// find has no owner to check: another user's id is simply not in this storage.
func find(storage pdk.Storage, id string) (key string, b bookmark, err error) {
	b.ID = strings.TrimSpace(id)
	found, err := storage.Get(b.idKey(), &key)
	if err != nil {
		return "", b, err
	}
	if !found {
		return "", b, pdk.Invalid("there is no bookmark %q", id)
	}
	_, err = storage.Get(key, &b)
	return key, b, err
}

func trim(values ...*string) error {
	for _, value := range values {
		*value = strings.TrimSpace(*value)
		if *value == "" {
			return pdk.Invalid("a value is blank")
		}
	}
	return nil
}

func newID() string {
	return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64())
}

// This plugin makes several writes in each call, and reports them all, so that a test
// can tell whether one was lost or a call is only half there.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type entry struct {
	ID string `json:"id"`
}

// add writes both sides of an entry and a line in /data, and raises the user's counter and the shared one.
func add(c *pdk.Call, in entry) (entry, error) {
	filler := []byte(strings.Repeat(in.ID, 100)) // so that a call's writes span pages
	var failure error
	if in.ID == "failing" {
		failure = errors.New("it fails after writing")
	}
	return in, errors.Join(record(in.ID), failure,
		c.Storage().Put("credit/"+in.ID, filler), raise(c.Storage()),
		c.Storage().Put("debit/"+in.ID, filler), raise(c.SharedStorage()))
}

const journalFile = "/data/journal"

func record(id string) error {
	file, err := os.OpenFile(journalFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-1000s\n", id) // so that the lines span blocks
	return errors.Join(err, file.Close())
}

// journal gives the entries that /data has, sorted.
func journal(*pdk.Call, struct{}) ([]string, error) {
	text, err := os.ReadFile(journalFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return slices.Sorted(strings.FieldsSeq(string(text))), err
}

func raise(s pdk.Storage) error {
	var n int
	if _, err := s.Get("n", &n); err != nil {
		return err
	}
	return s.Put("n", n+1)
}

type books struct {
	Credits []string `json:"credits"`
	Debits  []string `json:"debits"`
	Own     int      `json:"own"`
	Shared  int      `json:"shared"`
}

func audit(c *pdk.Call, _ struct{}) (b books, _ error) {
	for prefix, ids := range map[string]*[]string{"credit/": &b.Credits, "debit/": &b.Debits} {
		for key, err := range c.Storage().Keys(prefix, "") {
			if err != nil {
				return b, err
			}
			*ids = append(*ids, strings.TrimPrefix(key, prefix))
		}
	}
	_, own := c.Storage().Get("n", &b.Own)
	_, shared := c.SharedStorage().Get("n", &b.Shared)
	return b, errors.Join(own, shared)
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.ledger", Title: "Ledger", Enabled: true,
		Permissions: pdk.Permissions{SharedStorage: true},
		Handlers: []pdk.Handler{
			pdk.Action("add", add), pdk.Action("audit", audit), pdk.Action("journal", journal), pdk.Tool("add", "Adds an entry.", add),
		},
	})
}

func main() {}

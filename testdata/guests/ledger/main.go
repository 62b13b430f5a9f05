// This plugin makes several writes in each call, and reports them all, so that a test
// can tell whether one was lost or a call is only half there.
package main

import (
	"errors"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type entry struct {
	ID string `json:"id"`
}

// add writes both sides of an entry, and raises the user's counter and the shared one.
func add(c *pdk.Call, in entry) (entry, error) {
	filler := []byte(strings.Repeat(in.ID, 100)) // so that a call's writes span pages
	return in, errors.Join(
		c.Storage().Put("credit/"+in.ID, filler), raise(c.Storage()),
		c.Storage().Put("debit/"+in.ID, filler), raise(c.SharedStorage()))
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
		Handlers:    []pdk.Handler{pdk.Action("add", add), pdk.Action("audit", audit), pdk.Tool("add", "Adds an entry.", add)},
	})
}

func main() {}

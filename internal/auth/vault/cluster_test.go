//go:build cluster

package vault

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

func TestGatewaysAgreeOnOneKeyOrSaySo(t *testing.T) {
	database, shared, apart := store.Config{URL: pgtest.URL(t), PoolSize: 2}, t.TempDir(), t.TempDir()
	gateway := func(dir string) *Vault { return must(open(t, openStore(t, dir, database), dir, "")) }
	gateways, stray := []*Vault{gateway(shared), gateway(shared), gateway(shared)}, gateway(apart)

	derived := make([][]byte, len(gateways))
	var all sync.WaitGroup
	for i, v := range gateways {
		all.Go(func() { derived[i] = must(v.Derive("webhooks"))[0] })
	}
	all.Wait()
	if !bytes.Equal(derived[0], derived[1]) || !bytes.Equal(derived[0], derived[2]) {
		t.Error("gateways that share a folder have different keys")
	}

	if _, err := stray.Seal(t.Context(), nil); !errors.Is(err, ErrOtherKey) {
		t.Errorf("a gateway with a folder of its own gave %v", err)
	}
	if _, err := os.Stat(filepath.Join(apart, FileName)); err == nil {
		t.Error("it made a key of its own")
	}
	for _, keys := range []string{"", secondKey} {
		late := openStore(t, apart, database)
		if _, err := open(t, late, apart, keys); !errors.Is(err, ErrOtherKey) {
			t.Errorf("starting with the key %q gave %v", keys, err)
		}
		late.Close()
	}
	must(open(t, openStore(t, apart, database), apart, string(must(os.ReadFile(filepath.Join(shared, FileName))))))
}

//go:build cluster

package auth

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

func TestGatewaysShareOneAllowance(t *testing.T) {
	url, dir, ctx := pgtest.URL(t), t.TempDir(), t.Context()
	var gateways []*Accounts
	for range 3 {
		s := must(store.Connect(ctx, dir, store.Config{URL: url}))
		defer s.Close()
		gateways = append(gateways, New(s, Options{}))
	}
	must(gateways[0].AddUser(ctx, email, password, false))
	for i := range 7 {
		must(gateways[i%3].Login(ctx, email, password, home))
	}

	var all sync.WaitGroup
	var judged atomic.Int32
	for i := range 30 {
		all.Go(func() {
			_, err := gateways[i%3].Login(ctx, email, "a wrong guess", home)
			if errors.Is(err, ErrCredentials) {
				judged.Add(1)
			} else if _, ok := errors.AsType[*ThrottledError](err); !ok {
				t.Error(err)
			}
		})
	}
	all.Wait()
	_, err := gateways[2].Login(ctx, email, password, home)
	if refusal, ok := errors.AsType[*ThrottledError](err); judged.Load() != 5 || !ok || refusal.RetryAfter > time.Minute {
		t.Errorf("%d guesses were judged, and then: %v", judged.Load(), err)
	}

	must(0, pgtest.Exec(url, "update deerflow_delays set ends_at = ends_at - interval '1 minute'"))
	must(gateways[1].Login(ctx, email, password, home))
}

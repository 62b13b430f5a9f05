package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

func TestGuessingIsThrottled(t *testing.T) {
	for name, c := range map[string]struct {
		attempt func(i int) (account, address string)
		allowed int
		wait    time.Duration
	}{
		"one account from one address":   {func(int) (string, string) { return email, "192.0.2.1" }, 5, time.Minute},
		"one account from one IPv6 /64":  {func(i int) (string, string) { return email, fmt.Sprint("2001:db8::", i) }, 5, time.Minute},
		"many accounts from one address": {func(i int) (string, string) { return fmt.Sprint(i), "192.0.2.1" }, 30, 2 * time.Second},
		"one account from everywhere":    {func(i int) (string, string) { return email, fmt.Sprint("192.0.2.", i) }, 100, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			s := must(store.Open(t.TempDir()))
			defer s.Close()
			synctest.Test(t, func(t *testing.T) {
				gateways := []*throttle{newThrottle(s), newThrottle(s)}
				try := func(i int) error {
					account, address := c.attempt(i)
					_, err := gateways[i%2].charge(t.Context(), account, netip.MustParseAddr(address))
					return err
				}
				for i := range c.allowed {
					if err := try(i); err != nil {
						t.Fatalf("attempt %d: %v", i, err)
					}
				}
				var refusal *ThrottledError
				if err := try(c.allowed); !errors.As(err, &refusal) || refusal.RetryAfter != c.wait {
					t.Fatalf("past the limit: %v, want a wait of %s", err, c.wait)
				}
				time.Sleep(c.wait)
				if err := try(c.allowed); err != nil {
					t.Errorf("after the wait: %v", err)
				}
			})
		})
	}
}

func TestSuccessesAreNotCounted(t *testing.T) {
	s := must(store.Open(t.TempDir()))
	defer s.Close()
	limit := newThrottle(s)
	for i := range 200 {
		forgive, err := limit.charge(t.Context(), email, home)
		if err != nil {
			t.Fatalf("attempt %d: %v", i, err)
		}
		forgive()
	}
}

func TestAFloodOfNamesStaysWithinTheSlots(t *testing.T) {
	s := must(store.Open(t.TempDir()))
	defer s.Close()
	limit := newThrottle(s)
	for i := range 20_000 {
		slots := must(limit.slots(t.Context(), fmt.Sprint(i), netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}).String()))
		for kind, slot := range slots {
			if int(slot)/throttleSlots != kind || slot < 0 {
				t.Fatalf("slots %v", slots)
			}
		}
	}
}

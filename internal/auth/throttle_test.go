package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"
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
			limit, now := newThrottle(), time.Now()
			try := func(i int, at time.Time) error {
				account, address := c.attempt(i)
				_, err := limit.charge(at, account, netip.MustParseAddr(address))
				return err
			}
			for i := range c.allowed {
				if err := try(i, now); err != nil {
					t.Fatalf("attempt %d: %v", i, err)
				}
			}
			var refusal *ThrottledError
			if err := try(c.allowed, now); !errors.As(err, &refusal) || refusal.RetryAfter != c.wait {
				t.Fatalf("past the limit: %v, want a wait of %s", err, c.wait)
			}
			if err := try(c.allowed, now.Add(c.wait)); err != nil {
				t.Errorf("after the wait: %v", err)
			}
		})
	}
}

func TestSuccessesAreNotCounted(t *testing.T) {
	limit, now := newThrottle(), time.Now()
	for i := range 200 {
		forgive, err := limit.charge(now, email, home)
		if err != nil {
			t.Fatalf("attempt %d: %v", i, err)
		}
		forgive()
	}
}

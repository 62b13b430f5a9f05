package keylock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaiterThatGivesUpHoldsAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks[string]
		if err := locks.Lock(t.Context(), "b"); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := locks.Lock(ctx, "a", "b"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v for a held key", err)
		}
		locks.Unlock("b")
		if len(locks.locks) != 0 {
			t.Errorf("%v is left", locks.locks)
		}
	})
}

package internalapi

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALimitCountsOnlyTheTimeThatTheClockRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		began := time.Now()
		ctx, cancel := c.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		time.Sleep(20 * time.Second)
		first, second := c.Stop(), c.Stop()
		time.AfterFunc(time.Hour, first)
		time.AfterFunc(2*time.Hour, second)
		<-ctx.Done()
		if took := time.Since(began); took != 2*time.Hour+time.Minute || c.Now().Sub(began) != time.Minute || !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			t.Errorf("it ended after %s, with %v", took, context.Cause(ctx))
		}
	})
}

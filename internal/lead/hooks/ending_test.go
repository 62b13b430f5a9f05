package hooks

import (
	"context"
	"testing"
)

func TestOneUsersEndedRunsLeaveRoomForOthersAndStopAtClose(t *testing.T) {
	h := new(Hooks)
	start := func(userID string, size int64) bool {
		ctx, stop := context.WithCancel(t.Context())
		t.Cleanup(stop)
		return h.endings.start(userID, size, stop, func() { <-ctx.Done() })
	}
	for range maxEndingsOfUser {
		if !start("ann", 1) {
			t.Fatal("a run within the limit was refused")
		}
	}
	if start("ann", 1) || !start("bob", maxBytesOfUser) || start("bob", 1) || !start("cat", 1) {
		t.Error("the limits are not each user's own")
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if h.Close(over); len(h.endings.all) > 0 || start("cat", 1) {
		t.Error("hooks run after Close")
	}
}

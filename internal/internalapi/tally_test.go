package internalapi

import (
	"testing"
	"time"
)

func TestATallyStartsAgainOnlyOnALaterDay(t *testing.T) {
	used := Tally{Day: "2026-03-02", Used: 7}
	for now, want := range map[string]Tally{
		"2026-03-01T23:59:59Z":      used,
		"2026-03-02T23:59:59Z":      used,
		"2026-03-03T07:59:59+08:00": used,
		"2026-03-03T00:00:00Z":      {Day: "2026-03-03"},
	} {
		at, err := time.Parse(time.RFC3339, now)
		if got := used.At(at); err != nil || got != want {
			t.Errorf("at %s: %+v, want %+v (%v)", now, got, want, err)
		}
	}
}

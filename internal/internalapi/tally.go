package internalapi

import "time"

// Tally is the stored record of how much of a daily allowance has been used. Days go by UTC.
type Tally struct {
	Day  string `json:"day"`
	Used int64  `json:"used"`
}

// At gives the tally that holds at a time, which is an empty one on a new day.
// A later day stands, since gateways' clocks may differ around midnight.
func (t Tally) At(now time.Time) Tally {
	if day := now.UTC().Format(time.DateOnly); t.Day < day {
		return Tally{Day: day}
	}
	return t
}

package runs

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Whatever the timing, a reader gets consecutive events or a gap, and a gap only when it is
// owed one. The log holds no more than its readers need.
func TestReadersGetEveryEventInOrderOrAGap(t *testing.T) {
	type follower struct {
		*Reader
		want int
		lost bool
	}
	rapid.Check(t, func(t *rapid.T) {
		log, total := newLog(time.Now()), 0
		var followers []*follower
		lastID := ""
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			switch action := rapid.IntRange(0, 3).Draw(t, "action"); {
			case action == 0 && total > 0:
				followers = append(followers, &follower{Reader: log.Follow(lastID), want: total})
			case action == 1 && len(followers) > 0:
				f := rapid.SampledFrom(followers).Draw(t, "reader")
				events, _, err := f.Read()
				if errors.Is(err, ErrGap) != f.lost || !f.lost && len(events) != min(total-f.want, maxBatch) {
					t.Fatalf("%d behind: read %d, error %v", total-f.want, len(events), err)
				}
				for _, e := range events {
					if e.Data != f.want {
						t.Fatalf("got event %v, want %d", e.Data, f.want)
					}
					f.want++
				}
			default:
				for range rapid.SampledFrom([]int{1, 1, 70, replayEvents, replayEvents + 1, maxLag}).Draw(t, "burst") {
					log.append("n", total)
					total++
				}
				lastID = log.events[len(log.events)-1].ID
				for _, f := range followers {
					f.lost = total-f.want > maxLag
				}
			}
			if held := len(log.events); held > maxLag || held < min(total, replayEvents) {
				t.Fatalf("%d of %d events are held", held, total)
			}
		}
		for _, f := range followers {
			f.Close()
		}
		if len(log.events) > replayEvents {
			t.Fatalf("%d events are held for no reader", len(log.events))
		}
	})
}

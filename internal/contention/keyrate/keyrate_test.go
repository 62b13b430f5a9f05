package keyrate

import (
	"testing"
	"time"
)

func TestAKeyHasItsBurstAndThenItsRate(t *testing.T) {
	var l Limiter[string]
	rate, now := Rate{Burst: 3, Every: time.Second}, time.Now()
	for i, c := range []struct {
		key   string
		after time.Duration
		want  Refusal
	}{
		{key: "a"}, {key: "a"}, {key: "a"}, {"a", 0, Refusal{time.Second, true}}, {key: "b"},
		{"a", time.Second / 2, Refusal{time.Second / 2, false}}, {key: "a", after: time.Second}, {"a", time.Second, Refusal{time.Second, false}},
		{key: "a", after: time.Hour}, {key: "a", after: time.Hour}, {key: "a", after: time.Hour}, {"a", time.Hour, Refusal{time.Second, true}},
	} {
		var got Refusal
		if refusal := l.Take(c.key, rate, now.Add(c.after)); refusal != nil {
			got = *refusal
		}
		if got != c.want {
			t.Errorf("request %d: got %+v, want %+v", i, got, c.want)
		}
	}
}

func TestOnlyKeysInUseAreKept(t *testing.T) {
	var l Limiter[int]
	now, slow := time.Now(), Rate{1, time.Hour}
	l.Take(-1, slow, now)
	for i := range 100_000 {
		l.Take(i, Rate{1, 10 * time.Millisecond}, now.Add(time.Duration(i)*time.Millisecond))
	}
	if len(l.keys) > 100 || l.Take(-1, slow, now.Add(time.Minute*2)) == nil {
		t.Errorf("%d keys are kept, or one in use was forgotten", len(l.keys))
	}
}

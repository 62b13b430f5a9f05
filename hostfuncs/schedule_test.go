package hostfuncs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestCronLinesHaveTheirUsualMeaning(t *testing.T) {
	for _, c := range []struct{ what, line, zone, from, want string }{
		{"either day", "0 9 13 * FRI", "UTC", "2027-01-07 00:00", "01-08 09:00 UTC, 01-13 09:00 UTC, 01-15 09:00 UTC"},
		{"both days, after a star", "0 9 */2 * FRI", "UTC", "2027-01-02 00:00", "01-15 09:00 UTC, 01-29 09:00 UTC"},
		{"Sunday as 7", "0 0 * * 7", "UTC", "2027-01-01 00:00", "01-03 00:00 UTC"},
		{"a skipped time", "30 2 * * *", "America/New_York", "2027-03-13 12:00", "03-14 03:00 EDT, 03-15 02:30 EDT"},
		{"a repeated time", "30 1 * * *", "America/New_York", "2027-11-06 12:00", "11-07 01:30 EDT, 11-08 01:30 EST"},
		{"hourly through a repeat", "@hourly", "Europe/Paris", "2027-10-31 01:30", "10-31 02:00 CEST, 10-31 02:00 CET, 10-31 03:00 CET"},
		{"hourly over a gap", "15 * * * *", "Europe/Paris", "2027-03-28 01:00", "03-28 01:15 CET, 03-28 03:15 CEST"},
		{"a skipped midnight", "@daily", "America/Havana", "2027-03-13 12:00", "03-14 01:00 CDT, 03-15 00:00 CDT"},
		{"the end of a leap year", " 0  9 * * * ", "Europe/Paris", "2040-12-30 12:00", "12-31 09:00 CET, 01-01 09:00 CET"},
		{"a leap day", "0 0 29 2 *", "Europe/Paris", "2028-03-01 00:00", "02-29 00:00 CET"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		at, err := time.ParseInLocation("2006-01-02 15:04", c.from, zone)
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			at, err = nextOccurrence(c.line, c.zone, at)
			got = append(got, at.In(zone).Format("01-02 15:04 MST"))
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q: %v", c.what, got, c.want, err)
		}
	}
}

var badCronLines = []string{"* * * *", "* * * * * *", "61 * * * *", "@every 1s", "@every", "@triggered", "TZ=UTC * * * * *", "0 0 30 2 *", "*/0 * * * *", " "}

func TestABadCronLineOrZoneIsRefused(t *testing.T) {
	for _, line := range badCronLines {
		if at, err := nextOccurrence(line, "Europe/Paris", time.Now()); Status(err) != statusInvalid {
			t.Errorf("%q gives %v, %v", line, at, err)
		}
	}
	for _, zone := range []string{"Local", "Mars/Olympus", "../UTC", "+02:00"} {
		if at, err := nextOccurrence("* * * * *", zone, time.Now()); Status(err) != statusInvalid {
			t.Errorf("%q gives %v, %v", zone, at, err)
		}
	}
}

// cronField draws a field's text, and gives the values that it names.
func cronField(t *rapid.T, low, high int, near ...int) (text string, values []int) {
	step := 1
	switch rapid.IntRange(0, 3).Draw(t, "form") {
	case 0:
		text = "*"
	case 1:
		step = rapid.IntRange(2, 3).Draw(t, "step")
		text = "*/" + strconv.Itoa(step)
	default:
		values = rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(near), rapid.IntRange(low, high)), 1, 3).Draw(t, "values")
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ","), values
	}
	for v := low; v <= high; v += step {
		values = append(values, v)
	}
	return text, values
}

// The model is a daemon that wakes every minute. It runs a fixed line for each reading of the clock that it has
// not passed before, and any other line if that matches the clock now.
func TestCronAgreesWithAClockThatTicks(t *testing.T) {
	zones := []string{"Europe/Paris", "America/New_York", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll", "Africa/Casablanca"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(zones).Draw(t, "zone")
		zone, _ := time.LoadLocation(name)
		_, change := time.Date(rapid.IntRange(2026, 2044).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		change = change.Truncate(time.Minute) // Some tables have an entry where 32-bit time ends.
		minute, minutes := cronField(t, 0, 59, 0, 30, 59)
		hour, hours := cronField(t, 0, 23, 0, 1, 2, 3, 23)
		day, days := cronField(t, 1, 31, change.Day())
		weekday, weekdays := cronField(t, 0, 6, int(change.Weekday()))
		line := strings.Join([]string{minute, hour, day, "*", weekday}, " ")
		matches := func(clock time.Time) bool {
			isDay, isWeekday := slices.Contains(days, clock.Day()), slices.Contains(weekdays, int(clock.Weekday()))
			return slices.Contains(minutes, clock.Minute()) && slices.Contains(hours, clock.Hour()) &&
				(isDay && isWeekday || day[0] != '*' && weekday[0] != '*' && (isDay || isWeekday))
		}
		reading := func(at time.Time) time.Time { return at.UTC().Add(offsetAt(at)) }

		start, end := change.Add(-26*time.Hour), change.Add(26*time.Hour)
		var want []time.Time
		for at, passed := start, reading(start.Add(-time.Minute)); at.Before(end); at = at.Add(time.Minute) {
			fixedRuns := false
			for passed.Before(reading(at)) {
				passed = passed.Add(time.Minute)
				fixedRuns = fixedRuns || matches(passed)
			}
			if fixed := minute[0] != '*' && hour[0] != '*'; fixed && fixedRuns || !fixed && matches(reading(at)) {
				want = append(want, at)
			}
		}
		// It is asked at any moment, as a job that is scheduled or that ends late asks it.
		for _, seconds := range rapid.SliceOfN(rapid.Int64Range(-3*3600, 3*3600), 20, 20).Draw(t, "asked") {
			now := change.Add(time.Duration(seconds)*time.Second + time.Duration(seconds%2)*time.Millisecond)
			got, err := nextOccurrence(line, name, now)
			next := slices.IndexFunc(want, now.Before)
			if next >= 0 && !got.Equal(want[next]) || next < 0 && err == nil && got.Before(end) {
				t.Fatalf("%q after %v gives %v, %v; the daemon runs it at %v", line, now, got.In(zone), err, want[max(next, 0):min(max(next, 0)+1, len(want))])
			}
		}
	})
}

func FuzzCron(f *testing.F) {
	for _, line := range append(badCronLines, "30 2 * * MON-FRI", "@daily", "0 0 L * *", "22-2 ? 1,15 JAN 7") {
		f.Add(line, uint32(1806195600))
	}
	f.Fuzz(func(t *testing.T, line string, seconds uint32) {
		now := time.Unix(int64(seconds), 0)
		if next, err := nextOccurrence(line, "Europe/Paris", now); err == nil && (!next.After(now) || next.Second() != 0) {
			t.Errorf("%q after %v gives %v", line, now, next)
		}
	})
}

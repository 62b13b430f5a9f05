package hostfuncs

import (
	"strings"
	"time"
	_ "time/tzdata" // A job's zone must mean the same on every gateway, and a container may have no zones.

	cron "github.com/netresearch/go-cron"
)

// nextOccurrence gives the first time after now that a cron line names, in a zone.
func nextOccurrence(line, zone string, now time.Time) (time.Time, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return time.Time{}, errorf(statusInvalid, "the zone %.80q is unknown; write one such as Europe/Paris or UTC", zone)
	}
	schedule, err := parseCron(line)
	if err != nil {
		return time.Time{}, err
	}
	next := schedule.next(now.In(location))
	if next.IsZero() {
		return time.Time{}, errorf(statusInvalid, "the cron line %.80q names no time that will come", line)
	}
	return next.UTC(), nil
}

// cronLine has the meaning that Vixie's cron gives a line. The library differs from that in how it
// joins the two fields of days, and when the clocks change, so it is only asked about a clock that never does.
type cronLine struct {
	clock cron.Schedule
	// fixed means that neither the minute nor the hour starts with a star. Such a line runs once when
	// the clocks go back over its time, and at the change when they skip it. Any other follows the clock.
	fixed bool
}

func parseCron(line string) (cronLine, error) {
	fields := strings.Fields(line)
	isNamed := len(fields) == 1 && strings.HasPrefix(fields[0], "@") && !strings.HasPrefix(fields[0], "@every")
	// The library also reads intervals, and a zone in the line.
	if len(line) > 256 || strings.Contains(line, "=") || !isNamed && (len(fields) != 5 || strings.Contains(line, "@")) {
		return cronLine{}, errorf(statusInvalid, "a cron line has five fields, such as 30 9 * * MON-FRI")
	}
	restricts := func(i int) bool { return !isNamed && !strings.ContainsAny(fields[i][:1], "*?") }
	options := cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	if restricts(2) && restricts(4) {
		options |= cron.DowOrDom
	}
	clock, err := cron.MustNewParser(options).Parse(strings.Join(fields, " "))
	if _, isCalendar := clock.(*cron.SpecSchedule); err == nil && !isCalendar {
		return cronLine{}, errorf(statusInvalid, "the cron line %.80q names no time that will come", line)
	} else if err != nil {
		return cronLine{}, errorf(statusInvalid, "the cron line %.80q is not valid: %.200v", line, err)
	}
	return cronLine{clock, restricts(0) && restricts(1) || isNamed && fields[0] != "@hourly"}, nil
}

// next goes through the spans in which now's zone has one offset. It gives zero if the line names no time.
func (c cronLine) next(now time.Time) time.Time {
	for from := now.Truncate(time.Second).Add(time.Second); ; {
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) { // ZoneBounds takes every year for 365 days.
			end = from.Add(time.Hour)
		}
		offset, earliest := offsetAt(from), from
		if change := offset - offsetAt(start.Add(-time.Second)); c.fixed && !start.IsZero() {
			if change > 0 && from.Equal(start) || from.Before(start.Add(-change)) {
				earliest = start.Add(-change) // This takes in the times that were skipped, or leaves out those that repeat.
			}
		}
		reading := c.clock.Next(earliest.UTC().Add(offset - time.Second))
		switch at := reading.Add(-offset); {
		case reading.IsZero():
			return reading
		case at.Before(from):
			return from
		case end.IsZero() || at.Before(end):
			return at
		}
		from = end
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

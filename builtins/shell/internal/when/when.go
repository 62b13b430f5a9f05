// Package when reads a date as GNU's date -d does: as items in any order, of which each gives
// a day, a time, a zone, a weekday or a step.
package when

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// reading is what the items so far have said.
type reading struct {
	date  [3]int // year, month, day
	clock [4]int // hour, minute, second, nanosecond
	zone  *time.Location
	// The weekday is the ordinal'th from the day: 1 for next, -1 for last.
	weekday, ordinal int
	days             [3]int // steps in years, months and days
	seconds          int
	seen             map[string]int
}

const (
	month   = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`
	weekday = `(sun(?:day)?|mon(?:day)?|tue(?:s|sday)?|wed(?:nes|nesday)?|thu(?:r|rs|rsday)?|fri(?:day)?|sat(?:urday)?)\b\.?,?`
	clock   = `(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?`
	offset  = `([-+])\s*(\d{1,4})(?::(\d\d))?`
	unit    = `(year|month|fortnight|week|day|hour|minute|min|second|sec)s?\b`
)

// item is one form. The first that matches is taken.
type item struct {
	kind    string // of which there may be only one, unless it is empty
	pattern *regexp.Regexp
	apply   func(r *reading, m []string)
}

func form(kind, pattern string, apply func(*reading, []string)) item {
	return item{kind, regexp.MustCompile(`^(?:` + pattern + `)`), apply}
}

var items = []item{
	form("", `(?:([-+]?\s*\d+|last|this|next|first)\s*)?`+unit+`(\s+ago\b)?`, func(r *reading, m []string) { r.step(m[1], m[2], m[3] != "") }),
	form("", `(yesterday|tomorrow|today|now)\b`, func(r *reading, m []string) { r.days[2] += ordinals[m[1]] }),
	form("weekday", `(?:(last|this|next|first)\s+)?`+weekday, func(r *reading, m []string) {
		r.ordinal, r.weekday = ordinals[m[1]], strings.Index("sun mon tue wed thu fri sat", m[2][:3])/4
	}),
	form("date", `(\d+)-(\d\d?)-(\d\d?)(?:t|\b)`, func(r *reading, m []string) { r.setDate(m[1], m[2], m[3]) }),
	form("date", `(\d{4})/(\d\d?)/(\d\d?)\b`, func(r *reading, m []string) { r.setDate(m[1], m[2], m[3]) }),
	form("date", `(\d\d?)/(\d\d?)(?:/(\d+))?\b`, func(r *reading, m []string) { r.setDate(m[3], m[1], m[2]) }),
	form("date", `(\d{4}|\d\d)(\d\d)(\d\d)\b`, func(r *reading, m []string) { r.setDate(m[1], m[2], m[3]) }),
	form("date", `(\d\d?)[-\s]*`+month+`(?:-(\d+)|\s*(\d{4}|\d\d)(?:\s|$))?`, func(r *reading, m []string) { r.setDate(m[3]+m[4], m[2], m[1]) }),
	form("date", month+`[-\s]*(\d\d?)\b(?:(?:,\s*|-)(\d+)(?:\s|$))?`, func(r *reading, m []string) { r.setDate(m[3], m[1], m[2]) }),
	form("time", `(?:`+clock+`|(\d\d?))\s*([ap])\.?m\b\.?`, func(r *reading, m []string) {
		hour := number(m[1] + m[5])
		r.setClock(m[1:])
		if hour < 1 || hour > 12 {
			r.clock[0] = -1
			return
		}
		r.clock[0] = hour % 12
		if m[6] == "p" {
			r.clock[0] += 12
		}
	}),
	// A signed number after a time is its zone, even in "12:00 +1 day".
	form("time", clock+`(?:\s*`+offset+`)?`, func(r *reading, m []string) {
		r.setClock(m[1:])
		if m[5] != "" {
			r.seen["zone"]++
			r.zone = fixedZone(m[5:])
		}
	}),
	form("zone", `(?:utc|gmt|z)\s*([-+]\s*\d+)\s*`+unit+`(\s+ago\b)?`, func(r *reading, m []string) {
		r.zone = time.UTC
		r.step(m[1], m[2], m[3] != "")
	}),
	form("zone", `(?:utc|gmt)\s*`+offset, func(r *reading, m []string) { r.zone = fixedZone(m[1:]) }),
	form("zone", `(utc?|gmt|z|[ecmp][sd]t|[ce]es?t|bst|jst|kst|sgt)\b`, func(r *reading, m []string) {
		r.zone = time.FixedZone(strings.ToUpper(m[1]), 3600*zones[m[1]])
	}),
	form("year", `\d{4}\b`, func(r *reading, m []string) { r.date[0] = number(m[0]) }),
}

var (
	ordinals = map[string]int{"last": -1, "yesterday": -1, "next": 1, "first": 1, "tomorrow": 1}
	// zones are in hours.
	zones = map[string]int{
		"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
		"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "sgt": 8, "jst": 9, "kst": 9,
	}
	ownZone = regexp.MustCompile(`^\s*TZ="([^"]*)"`)
	epoch   = regexp.MustCompile(`^\s*@\s*(-?)(\d{1,16})(?:\.(\d+))?\s*$`)
)

// number is zero for no digits, and large for too many.
func number(digits string) int {
	n, _ := strconv.ParseInt(strings.Join(strings.Fields(digits), ""), 10, 40)
	return int(n)
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

func fixedZone(m []string) *time.Location {
	minutes := 60*number(m[1]) + number(m[2])
	if len(m[1]) > 2 {
		minutes = number(m[1])/100*60 + number(m[1])%100
	}
	return time.FixedZone("", number(m[0]+"60")*minutes)
}

func (r *reading) setDate(year, month, day string) {
	r.date[1], r.date[2] = number(month), number(day)
	if len(month) > 2 {
		r.date[1] = 1 + strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", month[:3])/4
	}
	if year == "" {
		return
	}
	r.seen["year"]++
	r.date[0] = number(year)
	if len(year) == 2 {
		r.date[0] = 1969 + (r.date[0]+31)%100
	}
}

func (r *reading) setClock(m []string) {
	r.clock = [4]int{number(m[0]), number(m[1]), number(m[2]), nanoseconds(m[3])}
}

func (r *reading) step(count, unit string, ago bool) {
	n := cmp.Or(ordinals[count], number(cmp.Or(count, "1")))
	if ago {
		n = -n
	}
	if i := slices.Index([]string{"year", "month"}, unit); i >= 0 {
		r.days[i] += n
	}
	r.days[2] += n * map[string]int{"day": 1, "week": 7, "fortnight": 14}[unit]
	r.seconds += n * map[string]int{"hou": 3600, "min": 60, "sec": 1}[unit[:3]]
}

// Parse reads a date. What it leaves out is as in now, whose zone is the default.
func Parse(text string, now time.Time) (_ time.Time, ok bool) {
	shown := now.Location()
	if m := epoch.FindStringSubmatch(text); m != nil {
		seconds, _ := strconv.ParseInt(m[1]+m[2], 10, 64) // The pattern allows only what fits.
		return time.Unix(seconds, int64(number(m[1]+"1")*nanoseconds(m[3]))).In(shown), true
	} else if m := ownZone.FindStringSubmatch(text); m != nil {
		zone, err := time.LoadLocation(m[1])
		if err != nil {
			return now, false
		}
		text, now = text[len(m[0]):], now.In(zone)
	}
	r := &reading{date: [3]int{now.Year(), int(now.Month()), now.Day()}, zone: now.Location(), seen: map[string]int{}}
	for text = strings.ToLower(strings.TrimSpace(text)); text != ""; text = strings.TrimSpace(text) {
		i := slices.IndexFunc(items, func(i item) bool { return i.pattern.MatchString(text) })
		if i < 0 || items[i].kind == "year" && r.seen["date"] == 0 {
			return now, false
		}
		m := items[i].pattern.FindStringSubmatch(text)
		r.seen[items[i].kind]++
		items[i].apply(r, m)
		text = text[len(m[0]):]
	}
	t, ok := r.resolve(now)
	return t.In(shown), ok
}

func (r *reading) resolve(now time.Time) (_ time.Time, ok bool) {
	for kind, count := range r.seen {
		if kind != "" && count > 1 {
			return now, false
		}
	}
	if r.seen[""] > 0 && r.seen["time"]+r.seen["date"]+r.seen["weekday"] == 0 {
		r.clock = [4]int{now.Hour(), now.Minute(), now.Second(), now.Nanosecond()}
	}
	at := func(zone *time.Location) time.Time {
		return time.Date(r.date[0], time.Month(r.date[1]), r.date[2], r.clock[0], r.clock[1], r.clock[2], r.clock[3], zone)
	}
	t := at(r.zone)
	// The local zone's own name for itself comes first: in Shanghai, CST is not Chicago's.
	if name, _ := at(now.Location()).Zone(); name == r.zone.String() {
		t = at(now.Location())
	}
	if r.date != [3]int{t.Year(), int(t.Month()), t.Day()} || r.clock != [4]int{t.Hour(), t.Minute(), t.Second(), t.Nanosecond()} {
		return now, false
	}
	if r.seen["weekday"] > 0 && r.seen["date"] == 0 {
		ahead := (r.weekday - int(t.Weekday()) + 7) % 7
		if r.ordinal > 0 && ahead > 0 {
			r.ordinal--
		}
		r.days[2] += ahead + 7*r.ordinal
	}
	// A step from now keeps the present offset, even across a change of the clocks.
	if name, offset := t.Zone(); r.seen["time"]+r.seen["date"]+r.seen["weekday"] == 0 {
		t = t.In(time.FixedZone(name, offset))
	}
	t = t.AddDate(r.days[0], r.days[1], r.days[2])
	return time.Unix(t.Unix()+int64(r.seconds), int64(t.Nanosecond())), true
}

package commands

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

var (
	dateLayouts = []string{
		time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05Z07:00",
		"2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2", "2006/1/2 15:04:05", "2006/1/2", "20060102", "1/2/2006", time.RFC1123Z,
		"Jan 2 2006", "Jan 2, 2006", "January 2 2006", "January 2, 2006", "2 Jan 2006", "2 January 2006",
	}
	relativeTime = regexp.MustCompile(`(?i)(?:^|\s)(?:([-+]?\s*\d+|next|last)\s*(sec|second|min|minute|hour|day|week|month|year)s?(\s+ago)?|(yesterday|tomorrow|today|now))$`)
)

// parseDate reads a date, then any number of steps such as "+3 days" or "1 week ago".
func parseDate(p *proc.Proc, text string, zone *time.Location) time.Time {
	rest, steps := strings.TrimSpace(text), map[string]int{}
	for m := relativeTime.FindStringSubmatch(rest); m != nil; m = relativeTime.FindStringSubmatch(rest) {
		word := strings.ToLower(strings.ReplaceAll(m[1], " ", "") + m[4])
		n := cmp.Or(map[string]int{"next": 1, "last": -1, "tomorrow": 1, "yesterday": -1}[word], atoi(word))
		steps[cmp.Or(strings.ToLower(m[2]), "day")[:3]] += pick(m[3] == "", n, -n)
		rest = strings.TrimSpace(strings.TrimSuffix(rest, m[0]))
	}
	t, known := time.Now(), rest == ""
	if seconds, err := strconv.ParseFloat(strings.TrimPrefix(rest, "@"), 64); err == nil && strings.HasPrefix(rest, "@") {
		t, known = time.UnixMicro(int64(seconds*1e6)), true
	}
	for _, layout := range dateLayouts {
		bare, utc := strings.CutSuffix(strings.Replace(rest, " GMT", " UTC", 1), " UTC")
		if parsed, err := time.ParseInLocation(layout, bare, pick(utc, time.UTC, zone)); err == nil && !known {
			t, known = parsed, true
		}
	}
	if !known {
		p.Fatalf(1, "invalid date ‘%s’ (this sandbox reads 2024-01-31 [12:00:00], @SECONDS, and steps such as +3 days)", text)
	}
	return t.In(zone).AddDate(steps["yea"], steps["mon"], 7*steps["wee"]+steps["day"]).
		Add(time.Duration(3600*steps["hou"]+60*steps["min"]+steps["sec"]) * time.Second)
}

func modified(p *proc.Proc, name string) time.Time {
	info, err := p.Stat(name)
	if err != nil {
		p.Fatalf(1, "%s: %s", name, proc.Reason(err))
	}
	return info.ModTime()
}

// chosenTime is that of the option -r or -d, or now.
func chosenTime(p *proc.Proc, o *proc.Options, zone *time.Location) time.Time {
	if o.Has("r") {
		return modified(p, o.Get("r", "")).In(zone)
	}
	return parseDate(p, o.Get("d", ""), zone)
}

var gnuDirective = regexp.MustCompile(`%(%|q|[1-9]?N)`)

func date(p *proc.Proc) {
	o := p.Options("u|utc|universal d|date= r|reference= I|iso-8601? R|rfc-email rfc-3339=")
	zone := time.UTC
	if !o.Has("u") {
		zone = p.Zone()
	}
	t, option := chosenTime(p, o, zone), o.Last("I", "R", "rfc-3339")
	format := map[string]string{
		"": "%a %b %e %H:%M:%S %Z %Y", "R": "%a, %d %b %Y %T %z", "rfc-3339date": "%F", "rfc-3339seconds": "%F %T%:z",
		"I": "%F", "Idate": "%F", "Ihours": "%FT%H%:z", "Iminutes": "%FT%R%:z", "Iseconds": "%FT%T%:z", "Is": "%FT%T%:z",
	}[option+o.Get(option, "")]
	if format == "" {
		p.Unsupported("the precision '%s'", o.Get(option, ""))
	}
	for _, arg := range o.Operands(0, 1) {
		var isFormat bool
		if format, isFormat = strings.CutPrefix(arg, "+"); !isFormat {
			p.Fatalf(1, "invalid date ‘%s’", arg)
		}
	}
	p.Print(timefmt.Format(t, gnuDirective.ReplaceAllStringFunc(format, func(d string) string {
		switch d {
		case "%%":
			return d
		case "%q":
			return fmt.Sprint((int(t.Month()) + 2) / 3)
		}
		return fmt.Sprintf("%09d", t.Nanosecond())[:cmp.Or(atoi(d[1:len(d)-1]), 9)]
	})), "\n")
}

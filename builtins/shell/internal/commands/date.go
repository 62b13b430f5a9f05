package commands

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/when"
)

func parseDate(p *proc.Proc, text string, zone *time.Location) time.Time {
	t, ok := when.Parse(text, time.Now().In(zone))
	if !ok {
		p.Fatalf(1, "invalid date ‘%s’", text)
	}
	return t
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
	return parseDate(p, o.Get("d", "now"), zone)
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
		format, isFormat = strings.CutPrefix(arg, "+")
		if !isFormat {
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

package cases

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

type junitTotals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Log     string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

func (t *junitTotals) add(c junitCase) {
	t.Tests++
	t.Time += c.Time
	if c.Failure != nil {
		t.Failures++
	}
}

// JUnit gives the outcomes as JUnit XML, with a suite for each file.
func JUnit(outcomes []Outcome) []byte {
	var report struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suites []junitSuite `xml:"testsuite"`
	}
	for i, o := range outcomes {
		file := filepath.ToSlash(o.File)
		if i == 0 || outcomes[i-1].File != o.File {
			report.Suites = append(report.Suites, junitSuite{Name: file})
		}
		c := junitCase{Name: o.Name, Class: file, File: file, Line: o.Line, Time: seconds(o.Took), Log: o.Log}
		if o.Failure != "" {
			summary, _, _ := strings.Cut(o.Failure, "\n")
			c.Failure = &junitFailure{summary, o.Failure}
		}
		suite := &report.Suites[len(report.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.add(c)
		report.add(c)
	}
	text, _ := xml.MarshalIndent(report, "", "  ") // text and numbers always encode
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text)
}

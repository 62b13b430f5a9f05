package bundle

import "fmt"

// fault is a problem, with its place in the form that can be compared and looked up.
type fault struct {
	*Problem
	at place
}

func (f *fault) Unwrap() error { return f.Problem }

func problem(r Rule, at place, fix string, args ...any) *fault {
	return &fault{&Problem{Rule: r.ID, Message: r.Message, File: at.file, Line: at.line, Place: at.String(), Fix: fmt.Sprintf(fix, args...)}, at}
}

func (f *fault) causedBy(err error) *fault {
	f.Err = err
	return f
}

const maxProblems = 200

// checker collects problems. It keeps the first at each place, since any more
// there follow from it: a name of the wrong type is also a name that is missing.
type checker struct {
	problems []*fault
	seen     map[place]bool
}

func (c *checker) add(p *fault) {
	if c.seen[p.at] || len(c.problems) == maxProblems {
		return
	}
	if c.seen == nil {
		c.seen = map[place]bool{}
	}
	c.seen[p.at] = true
	c.problems = append(c.problems, p)
}

func (c *checker) report(r Rule, at place, fix string, args ...any) {
	c.add(problem(r, at, fix, args...))
}

func (c *checker) found() (problems []*Problem) {
	for _, f := range c.problems {
		problems = append(problems, f.Problem)
	}
	return problems
}

// findLines sets the line of each problem found so far in a JSON file to the line of its key.
func (c *checker) findLines(name string, text []byte) {
	for _, p := range c.problems {
		if p.at.name == name && p.Line == 0 {
			p.Line = p.at.lineIn(text)
		}
	}
}

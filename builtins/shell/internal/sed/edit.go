package sed

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// editor is a script and the state of its run.
type editor struct {
	*proc.Proc
	script    []command
	quiet     bool
	delimiter string
	written   map[string]io.WriteCloser // by w, under their names

	source
	line  int
	ended bool // whether that line had a delimiter

	pattern, hold         space
	appended              []command // a and r, for the end of the cycle
	substituted, quitting bool
	// sawInvalid is set once a line has not been UTF-8.
	sawInvalid, warned bool
	lastUsed           *posixre.Regexp

	out     *bufio.Writer
	unended bool // whether the last line written lacks its delimiter
}

// space is text that can be added to in linear time, as when H or N gathers a whole file.
type space struct {
	text  string
	built *strings.Builder // has text, if that was made by add
}

func (s *space) add(delimiter, more string) {
	if s.built == nil {
		s.built = &strings.Builder{}
		s.built.WriteString(s.text)
	}
	s.built.WriteString(delimiter)
	s.built.WriteString(more)
	s.text = s.built.String()
}

// outcome is how a cycle ends.
type outcome int

const (
	finished outcome = iota
	deleted
	restarted // without reading a line
)

func (e *editor) edit(names []string, out *bufio.Writer) {
	e.names, e.out, e.line = names, out, 0
	for i := range e.script {
		e.script[i].reset()
	}
	for result := finished; !e.quitting && (result == restarted || e.more()); {
		if result != restarted {
			e.pattern, e.substituted = space{text: e.readLine()}, false
		}
		result = e.cycle()
		if result == finished && !e.quiet {
			e.emit(e.pattern.text, e.ended)
		}
		e.emitAppended()
	}
	e.closeInput()
}

// emit writes a line. One with no delimiter gets it after all if anything follows.
func (e *editor) emit(text string, ended bool) {
	if e.unended {
		_, _ = e.out.WriteString(e.delimiter)
	}
	_, _ = e.out.WriteString(text)
	if ended {
		_, _ = e.out.WriteString(e.delimiter)
	}
	e.unended = !ended
}

func (e *editor) emitAppended() {
	for _, c := range e.appended {
		if c.letter == 'a' {
			e.emit(c.text, true)
		} else if file, err := e.Open(c.text); err == nil { // A missing file is an empty one.
			e.emit(proc.Text(file), false)
			e.unended = false
			file.Close()
		}
	}
	e.appended = nil
}

func (e *editor) cycle() outcome {
	for next := 0; next < len(e.script); {
		c := &e.script[next]
		next++
		if selected := e.selects(c); !selected && c.letter == '{' {
			next = c.target
		} else if selected && strings.IndexByte("btT", c.letter) >= 0 {
			e.Check()
			if c.letter == 'b' || e.substituted == (c.letter == 't') {
				next = c.target
			}
			e.substituted = e.substituted && c.letter == 'b'
		} else if selected {
			if result, over := e.execute(c); over {
				return result
			}
		}
	}
	return finished
}

// execute obeys any command but a jump, and says if the cycle is over.
func (e *editor) execute(c *command) (result outcome, over bool) {
	switch c.letter {
	case 's':
		e.substitute(c)
	case 'y':
		e.pattern = space{text: c.mapping.Replace(e.pattern.text)}
	case 'p':
		e.emit(e.pattern.text, e.ended)
	case 'P':
		first, _, more := strings.Cut(e.pattern.text, e.delimiter)
		e.emit(first, more || e.ended)
	case '=':
		e.emit(strconv.Itoa(e.line), true)
	case 'F':
		e.emit(e.name, true)
	case 'l':
		e.emit(unambiguous(e.pattern.text), true)
	case 'i':
		e.emit(c.text, true)
	case 'a', 'r':
		e.appended = append(e.appended, *c)
	case 'w':
		e.write(c.text)
	case 'g':
		e.pattern = space{text: e.hold.text}
	case 'G':
		e.pattern.add(e.delimiter, e.hold.text)
	case 'h':
		e.hold = space{text: e.pattern.text}
	case 'H':
		e.hold.add(e.delimiter, e.pattern.text)
	case 'x':
		e.pattern, e.hold = e.hold, e.pattern
	case 'z':
		e.pattern = space{}
	case 'n', 'N':
		return finished, !e.advance(c.letter == 'N')
	case 'c':
		if !c.active || c.negated { // A range is replaced once, at its end.
			e.emit(c.text, true)
		}
		return deleted, true
	case 'd':
		return deleted, true
	case 'D':
		e.Check()
		if _, rest, found := strings.Cut(e.pattern.text, e.delimiter); found {
			e.pattern = space{text: rest}
			return restarted, true
		}
		return deleted, true
	case 'q', 'Q':
		e.quitting = true
		if c.target > 0 {
			e.Status = c.target
		}
		return map[byte]outcome{'q': finished, 'Q': deleted}[c.letter], true
	}
	return finished, false
}

// advance obeys n or N, if there is another line.
func (e *editor) advance(keep bool) bool {
	if !e.more() {
		return false
	} else if !keep && !e.quiet {
		e.emit(e.pattern.text, e.ended)
	}
	e.emitAppended()
	if keep {
		e.pattern.add(e.delimiter, e.readLine())
	} else {
		e.pattern = space{text: e.readLine()}
	}
	return true
}

func (e *editor) write(name string) {
	e.Flush() // It may be /dev/stdout.
	fmt.Fprint(e.Checked(e.written[name]), e.pattern.text, e.delimiter)
}

// unambiguous is the form in which l shows text, folded at 70 columns.
func unambiguous(text string) string {
	var out strings.Builder
	column := 0
	for _, b := range []byte(text) {
		shown := string(rune(b))
		if i := strings.IndexByte("\\\a\b\f\n\r\t\v", b); i >= 0 {
			shown = `\` + `\abfnrtv`[i:i+1]
		} else if b < ' ' || b > '~' {
			shown = fmt.Sprintf(`\%03o`, b)
		}
		column += len(shown)
		if column > 69 {
			out.WriteString("\\\n")
			column = len(shown)
		}
		out.WriteString(shown)
	}
	return out.String() + "$"
}

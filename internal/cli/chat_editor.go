package cli

import (
	"bufio"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/chzyer/readline"
)

// errLineAbandoned means that Ctrl-C was pressed at a prompt.
var errLineAbandoned = readline.ErrInterrupt

// chatEditor reads lines from the terminal, with editing and history. It leaves
// the terminal alone until the first read.
type chatEditor struct{ lines *readline.Instance }

func (e *chatEditor) close() {
	if e.lines != nil {
		e.lines.Close()
	}
}

// read gives io.EOF at Ctrl-D, or when ctx ends.
func (e *chatEditor) read(ctx context.Context, prompt string) (line string, err error) {
	if e.lines == nil {
		e.lines, err = readline.NewEx(&readline.Config{
			Stdin:          readline.NewCancelableStdin(&pasteReader{in: bufio.NewReader(readline.Stdin)}),
			Stdout:         readline.Stderr,
			EOFPrompt:      "\n",
			FuncIsTerminal: func() bool { return true },
		})
		if err != nil {
			return "", err
		}
	}
	defer context.AfterFunc(ctx, e.close)()
	if runtime.GOOS != "windows" {
		fmt.Fprint(readline.Stderr, "\x1b[?2004h") // ask the terminal to mark pastes
		defer fmt.Fprint(readline.Stderr, "\x1b[?2004l")
	}
	e.lines.SetPrompt(prompt)
	line, err = e.lines.Readline()
	return strings.NewReplacer(pastedBreak, "\n", pastedTab, "\t").Replace(line), err
}

// How pasted line breaks and tabs look while a message is being edited.
const pastedBreak, pastedTab = "␤", "␉"

// pasteReader makes a paste of several lines one message. It takes out the
// terminal's marks around a paste, and between them hides the keys that would send.
type pasteReader struct {
	in      *bufio.Reader
	pasting bool
	last    byte
	pending string
}

func (r *pasteReader) Read(p []byte) (int, error) {
	for r.pending == "" {
		b, err := r.in.ReadByte()
		if err != nil {
			return 0, err
		}
		ahead, _ := r.in.Peek(min(r.in.Buffered(), len("[200~")))
		switch mark := string(ahead); {
		case b == '\x1b' && (mark == "[200~" || mark == "[201~"):
			r.pasting = mark == "[200~"
			_, _ = r.in.Discard(len(mark))
		case r.pasting && b == '\n' && r.last == '\r':
		case r.pasting && (b == '\r' || b == '\n'):
			r.pending = pastedBreak
		case r.pasting && b == '\t':
			r.pending = pastedTab
		default:
			r.pending = string([]byte{b})
		}
		r.last = b
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

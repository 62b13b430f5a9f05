package cli

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// chatView shows a turn. Standard output gets only the agent's words: as they
// are written on a terminal, and otherwise just the final reply. All else goes
// to standard error. Everything passes through inert.
type chatView struct {
	out, notes io.Writer
	live       bool     // out is a terminal
	dim        bool     // notes is a terminal that takes styles
	midLine    chatKind // the kind of text whose last line is unfinished
}

func newChatView(out, notes io.Writer) *chatView {
	styled := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && runtime.GOOS != "windows"
	return &chatView{out: out, notes: notes, live: onTerminal(out), dim: styled && onTerminal(notes)}
}

func onTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (v *chatView) show(e chatEvent) {
	switch e.Kind {
	case chatText, chatReasoning:
		if v.live {
			v.write(e.Kind, e.Text)
		}
	case chatBreak:
		v.endLine()
	case chatNote:
		v.note("%s", e.Text)
	case chatReply, chatUnfinished:
		if !v.live {
			v.write(chatText, e.Text)
		}
		v.endLine()
	}
}

func (v *chatView) note(format string, args ...any) {
	v.endLine()
	v.write(chatNote, fmt.Sprintf(format, args...)+"\n")
}

func (v *chatView) write(kind chatKind, text string) {
	text = inert(text)
	if text == "" {
		return
	}
	if kind != v.midLine {
		v.endLine()
	}
	v.midLine = kind
	if strings.HasSuffix(text, "\n") {
		v.midLine = ""
	}
	if kind != chatText && v.dim {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	fmt.Fprint(v.writer(kind), text)
}

func (v *chatView) endLine() {
	if v.midLine != "" {
		fmt.Fprintln(v.writer(v.midLine))
		v.midLine = ""
	}
}

func (v *chatView) writer(kind chatKind) io.Writer {
	if kind == chatText {
		return v.out
	}
	return v.notes
}

// inert drops the characters by which text could command a terminal, overwrite
// a line or reverse one. It judges each by itself, so a sequence that is split
// between two deltas fares no better.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		reorders := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
		if reorders || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

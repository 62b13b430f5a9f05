package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// transferMeter shows how far a transfer has come: on a terminal in one line that
// changes, and in a log with a line every few seconds.
type transferMeter struct {
	out         io.Writer
	verb        string
	live        bool
	next        time.Time
	done, total int64
}

func newTransferMeter(cmd *cobra.Command, verb string) *transferMeter {
	file, isFile := cmd.ErrOrStderr().(*os.File)
	return &transferMeter{out: cmd.ErrOrStderr(), verb: verb, live: isFile && term.IsTerminal(int(file.Fd()))}
}

func (m *transferMeter) update(done, total int64) {
	m.done, m.total = done, total
	switch now := time.Now(); {
	case now.Before(m.next):
	case m.live:
		m.next = now.Add(100 * time.Millisecond)
		m.show("")
	default:
		if !m.next.IsZero() {
			m.show("\n")
		}
		m.next = now.Add(5 * time.Second)
	}
}

// finish shows where the transfer ended, if one began.
func (m *transferMeter) finish() {
	if m.done > 0 {
		m.show("\n")
	}
}

func (m *transferMeter) show(end string) {
	text := m.verb + " " + humanize.IBytes(uint64(m.done))
	if m.total > 0 {
		text += fmt.Sprintf(" of %s (%d%%)", humanize.IBytes(uint64(m.total)), 100*m.done/m.total)
	}
	if m.live {
		text = fmt.Sprintf("\r%-48s", text)
	}
	_, _ = io.WriteString(m.out, text+end)
}

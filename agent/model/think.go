package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A thinkSplitter takes the reasoning out of content that begins with a <think>
// block, as Qwen and MiniMax write it when the server has no reasoning parser.
// A tag may be split between chunks.
type thinkSplitter struct {
	state thinkState
	held  string // may yet turn out to be a tag
}

type thinkState int

const (
	beforeThink thinkState = iota
	inThink
	afterThink
	inText
)

func (s *thinkSplitter) write(d *draft, content string) {
	content, s.held = s.held+content, ""
	if s.state == beforeThink {
		const maxHeld = 64
		trimmed := strings.TrimLeft(content, " \r\n")
		if rest, ok := strings.CutPrefix(trimmed, thinkOpen); ok {
			s.state, content, d.opaque.ReasoningField = inThink, rest, thinkOpen
		} else if strings.HasPrefix(thinkOpen, trimmed) && len(content) < maxHeld {
			s.held = content
			return
		} else {
			s.state = inText
		}
	}
	if s.state == inThink {
		thought, rest, closed := strings.Cut(content, thinkClose)
		if at := strings.LastIndexByte(thought, '<'); !closed && at >= 0 && strings.HasPrefix(thinkClose, thought[at:]) {
			thought, s.held = thought[:at], thought[at:]
		}
		d.addReasoning(thought)
		if !closed {
			return
		}
		s.state, content = afterThink, rest
	}
	if s.state == afterThink {
		content = strings.TrimLeft(content, "\r\n")
		if content == "" {
			return
		}
		s.state = inText
	}
	d.addText(content)
}

func (s *thinkSplitter) flush(d *draft) {
	if s.state == inThink {
		d.addReasoning(s.held)
	} else {
		d.addText(s.held)
	}
}

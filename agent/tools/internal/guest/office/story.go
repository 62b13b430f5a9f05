package main

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// story turns one part of a Word document into Markdown, as its XML goes by. A table
// within a table, or a text box, becomes part of the cell or paragraph that holds it.
type story struct {
	to    io.Writer
	marks map[string]string
	// pending is written before the next text, if there is any.
	pending string

	text               strings.Builder // of the paragraph or the cell under way
	mark, label        string          // its start, and the number of the note that it opens
	inText             bool
	paragraphs, tables int // how many are open
	rows, span         int
	cells              []string
}

func (s *story) read(archive *zip.Reader, name string) error {
	part, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	for decoder := xml.NewDecoder(part); ; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			// A second form of a drawing, text that was moved away, tab stops, and former formatting.
			case "Fallback", "moveFrom", "tabs", "pPrChange":
				err = decoder.Skip()
			default:
				s.open(token)
			}
		case xml.CharData:
			if s.inText {
				s.text.Write(token)
			}
		case xml.EndElement:
			err = s.end(token.Name.Local)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *story) open(e xml.StartElement) {
	switch name := e.Name.Local; name {
	case "t":
		s.inText = true
	case "tab":
		s.text.WriteByte('\t')
	case "br", "cr":
		s.text.WriteByte('\n')
	case "noBreakHyphen":
		s.text.WriteByte('-')
	case "p":
		if s.paragraphs++; s.paragraphs > 1 {
			s.text.WriteByte('\n')
		}
	case "pStyle":
		s.mark = cmp.Or(s.mark, s.marks[attribute(e, "val")])
	case "numId":
		if attribute(e, "val") != "0" {
			s.mark = cmp.Or(s.mark, "- ")
		}
	case "footnoteReference", "endnoteReference", "commentReference":
		s.text.WriteString("[^" + name[:1] + attribute(e, "id") + "]")
	case "footnote", "endnote", "comment":
		s.label = "[^" + name[:1] + attribute(e, "id") + "]: "
	case "tbl":
		s.tables++
	case "gridSpan":
		if s.tables == 1 {
			s.span, _ = strconv.Atoi(attribute(e, "val"))
		}
	}
}

// maxColumns is the most that Word allows.
const maxColumns = 63

var inCell = strings.NewReplacer("|", `\|`, "\n", " ")

func (s *story) end(name string) error {
	isOuterTable := s.tables == 1 && s.paragraphs == 0
	switch {
	case name == "t":
		s.inText = false
	case name == "p":
		if s.paragraphs--; s.paragraphs > 0 || s.tables > 0 {
			s.text.WriteByte('\n')
		} else if mark, text := s.take(); text != "" {
			return s.write(mark + text + "\n\n")
		}
	case name == "tc" && isOuterTable:
		_, text := s.take()
		s.cells = append(append(s.cells, inCell.Replace(text)), make([]string, min(max(s.span, 1), maxColumns)-1)...)
		s.span = 0
	case name == "tr" && isOuterTable:
		row := "| " + strings.Join(s.cells, " | ") + " |\n"
		if s.rows++; s.rows == 1 {
			row += strings.Repeat("| --- ", len(s.cells)) + "|\n"
		}
		s.cells = nil
		return s.write(row)
	case name == "tbl":
		if s.tables--; isOuterTable {
			s.rows = 0
			return s.write("\n")
		}
	}
	return nil
}

func (s *story) take() (mark, text string) {
	mark, text = s.mark, strings.TrimSpace(s.text.String())
	s.mark = ""
	s.text.Reset()
	return mark, text
}

func (s *story) write(text string) error {
	_, err := io.WriteString(s.to, s.pending+s.label+text)
	s.pending, s.label = "", ""
	return err
}

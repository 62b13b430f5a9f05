package main

import (
	"bytes"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strings"
)

// withoutComments gives a source file as it is compiled. A module holds line numbers, so
// a comment or a blank line would otherwise change its bytes. The price is that the line
// in a guest's panic is not the line in its source.
func withoutComments(name string, text []byte) []byte {
	switch path.Ext(name) {
	case ".go":
		return bareGo(text)
	case ".rs":
		return bareRust(text)
	}
	return text
}

// bareGo keeps the tokens, a statement to a line, and the compiler's directives.
// It leaves a syntax error for the compiler to report.
func bareGo(text []byte) []byte {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, scanner.ScanComments)
	var out bytes.Buffer
	for {
		switch _, kind, literal := s.Scan(); {
		case kind == token.EOF:
			return out.Bytes()
		case kind == token.COMMENT:
			if strings.HasPrefix(literal, "//go:") {
				out.WriteString("\n" + literal + "\n")
			}
		case literal == "\n": // a semicolon that the line's end stands for
			out.WriteByte('\n')
		case literal != "":
			out.WriteString(literal + " ")
		default:
			out.WriteString(kind.String() + " ")
		}
	}
}

// rustPiece matches a literal or a block comment, or else a stretch of line comments and blank lines.
var rustPiece = regexp.MustCompile(`(?s)\bb?r##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'|/\*.*?\*/|(?:[ \t]*(?://[^\n]*)?\n)+`)

func bareRust(text []byte) []byte {
	bare := rustPiece.ReplaceAllFunc(append(bytes.Clone(text), '\n'), func(piece []byte) []byte {
		if piece[len(piece)-1] == '\n' { // which no literal ends with
			return []byte("\n")
		}
		return piece
	})
	return bytes.TrimLeft(bare, "\n")
}

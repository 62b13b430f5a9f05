// Package shellaudit says how risky a shell command is. It parses the command and runs
// nothing, so quoted text is not mistaken for a command, nor a command hidden by quoting.
package shellaudit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLength is the most characters in a command.
const MaxLength = 10_000

// maxNesting bounds scripts within scripts, such as the argument of "sh -c".
const maxNesting = 8

// Level is what to do with a command.
type Level int

// The levels, from the least to the most severe.
const (
	Pass Level = iota
	Warn
	Block
)

func (l Level) String() string { return [...]string{"pass", "warn", "block"}[l] }

// Verdict is a command's level, and a clause that says why.
type Verdict struct {
	Level  Level
	Reason string
}

// Rule is Reason without the parser's message, which follows in brackets and may quote the command.
func (v Verdict) Rule() string {
	rule, _, _ := strings.Cut(v.Reason, " (")
	return rule
}

// Classify returns the most severe verdict on any part of command.
func Classify(command string) Verdict {
	switch {
	case strings.TrimSpace(command) == "":
		return Verdict{Block, "it is empty"}
	case utf8.RuneCountInString(command) > MaxLength:
		return Verdict{Block, fmt.Sprintf("it is longer than %d characters", MaxLength)}
	case strings.ContainsRune(command, 0):
		return Verdict{Block, "it contains a null byte"}
	}
	var a audit
	a.script(command, 0)
	return a.verdict
}

type audit struct{ verdict Verdict }

func (a *audit) raise(level Level, reason string) {
	if level > a.verdict.Level {
		a.verdict = Verdict{level, reason}
	}
}

// command is a simple command, and where in its script it starts.
type command struct {
	offset uint
	name   string // without a folder, and after any wrapper such as sudo
	args   []string
}

// commands are in the order of their offsets.
type commands []command

// within reports whether node contains a command that matches.
func (all commands) within(node syntax.Node, matches func(command) bool) bool {
	from, to := all.index(node.Pos().Offset()), all.index(node.End().Offset())
	return from < to && slices.ContainsFunc(all[from:to], matches)
}

func (all commands) index(offset uint) int {
	i, _ := slices.BinarySearchFunc(all, offset, func(c command, offset uint) int { return int(c.offset) - int(offset) })
	return i
}

var (
	networkDevice = regexp.MustCompile(`^/dev/(tcp|udp)/`)
	systemFile    = regexp.MustCompile(`^/(dev/(sd|hd|vd|xvd|nvme|mmcblk|disk)|(etc|boot|bin|sbin|usr/s?bin)/)`)
)

func (a *audit) script(text string, depth int) {
	if depth > maxNesting {
		a.raise(Block, "it nests scripts too deeply to be checked")
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		a.raise(Block, fmt.Sprintf("it could not be parsed (%.200v)", err))
		return
	}
	var all commands
	for node := range syntax.Preorder(file) {
		if stmt, ok := node.(*syntax.Stmt); ok {
			if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				c := a.unwrap(call)
				all = append(all, c)
				a.command(c)
				for _, inner := range scriptsOf(c, stmt) {
					a.script(inner, depth+1)
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b command) int { return int(a.offset) - int(b.offset) })
	for node := range syntax.Preorder(file) {
		a.structure(node, all)
	}
}

// structure applies the rules that concern how commands are joined.
func (a *audit) structure(node syntax.Node, all commands) {
	const runsDownload = "it runs downloaded or encoded text as a program"
	switch n := node.(type) {
	case *syntax.BinaryCmd:
		if n.Op != syntax.Pipe && n.Op != syntax.PipeAll {
			break
		}
		if all.within(n.X, command.decodes) {
			a.raise(Block, "it pipes decoded base64 into another command")
		} else if all.within(n.Y, command.runsInput) && all.within(n.X, command.downloads) {
			a.raise(Block, runsDownload)
		}
	case *syntax.Stmt:
		call, ok := n.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			break
		}
		c := all[all.index(call.Pos().Offset())]
		if c.runsArgument() && all.within(n, func(inner command) bool { return inner.downloads() || inner.decodes() }) {
			a.raise(Block, runsDownload)
		}
	case *syntax.FuncDecl:
		if n.Name != nil && forks(n, all) {
			a.raise(Block, "it is a fork bomb")
		}
	case *syntax.Redirect:
		target := path.Clean(flatten(n.Word))
		if networkDevice.MatchString(target) {
			a.raise(Block, "it opens a raw network connection")
		} else if systemFile.MatchString(target) && strings.Contains(n.Op.String(), ">") {
			a.raise(Block, "it overwrites a system file or a disk")
		}
	case *syntax.Assign:
		if n.Name != nil && !n.Naked {
			a.assignment(n.Name.Value)
		}
	}
}

// forks reports whether a function calls itself in the background or in a pipeline.
func forks(function *syntax.FuncDecl, all commands) bool {
	itself := func(c command) bool { return c.name == function.Name.Value }
	if !all.within(function.Body, itself) {
		return false
	}
	for node := range syntax.Preorder(function.Body) {
		switch n := node.(type) {
		case *syntax.Stmt:
			if n.Background && all.within(n, itself) {
				return true
			}
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe && all.within(n.X, itself) && all.within(n.Y, itself) {
				return true
			}
		}
	}
	return false
}

// unknown stands for the part of a word that only running the command would tell.
const unknown = "$_"

// flatten returns a word without its quoting. A variable is left as $NAME.
func flatten(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return flattenParts(word.Parts, unquoted)
}

var (
	unquoted     = regexp.MustCompile(`\\(.)`)
	doubleQuoted = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func flattenParts(parts []syntax.WordPart, escape *regexp.Regexp) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.ReplaceAllString(p.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(flattenParts(p.Parts, doubleQuoted))
		case *syntax.ParamExp:
			if p.Param != nil {
				text.WriteString("$" + p.Param.Value)
			}
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

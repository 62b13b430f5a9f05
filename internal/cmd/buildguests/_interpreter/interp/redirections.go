package interp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/internal"
	"mvdan.cc/sh/v3/syntax"
)

// descriptor is open for one of reading and writing, or is closed.
type descriptor struct {
	in  stdinFile
	out io.Writer
}

// statementState is what a Runner keeps for the statements that it is in.
type statementState struct {
	// expanded is the command whose words expandFirst has made into fields.
	expanded       *syntax.CallExpr
	expandedFields []string
	// redirected is how many of the statements have redirections to undo.
	redirected int
	// kept says that the statement which is ending was an exec of only redirections.
	kept bool
	// Each of these is closed when the commands of a >(…) have ended.
	consumers, keptConsumers []chan struct{}
}

// beforeStatement is what endStatement goes back to.
type beforeStatement struct {
	descriptors map[int]descriptor
	consumers   int
}

// beginStatement notes where the script is.
func (r *Runner) beginStatement(st *syntax.Stmt) beforeStatement {
	if !r.handlingTrap {
		r.command = st
	}
	if r.evalDepth == 0 && (!r.handlingTrap || len(r.frames) > r.trapDepth) {
		r.line = st.Pos().Line()
	}
	r.redirected += min(1, len(st.Redirs))
	return beforeStatement{r.descriptors, len(r.consumers)}
}

// endStatement is for after the statement's files have been closed.
func (r *Runner) endStatement(ctx context.Context, st *syntax.Stmt, before beforeStatement) {
	r.redirected -= min(1, len(st.Redirs))
	if r.kept {
		r.kept, r.keptConsumers = false, append(r.keptConsumers, r.consumers[before.consumers:]...)
	} else {
		r.restore(st, before.descriptors)
		await(ctx, r.consumers[before.consumers:])
	}
	r.consumers = r.consumers[:before.consumers]
}

// restore undoes a statement's own redirections, and leaves those of any exec within it.
func (r *Runner) restore(st *syntax.Stmt, earlier map[int]descriptor) {
	for _, rd := range st.Redirs {
		if rd.N == nil {
			continue
		} else if n, err := strconv.Atoi(rd.N.Value); err == nil && n > 2 {
			r.setDescriptor(n, earlier[n])
		}
	}
}

func await(ctx context.Context, all []chan struct{}) {
	for _, done := range all {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// awaitKept lets the commands of exec > >(…) finish, unless a job still has their input open.
func (r *Runner) awaitKept() {
	if len(r.keptConsumers) > 0 && !slices.ContainsFunc(r.bgProcs, func(job bgProc) bool { return !job.procSubst && !isDone(job.done) }) {
		await(r.ectx, r.keptConsumers)
	}
}

// keepRedirections is for an exec. It closes the files to which no descriptor can lead again.
func (r *Runner) keepRedirections() {
	r.kept = true
	if r.redirected > 1 {
		return
	}
	open := []any{r.stdin, r.stdout, r.stderr}
	for _, d := range r.descriptors {
		open = append(open, d.in, d.out)
	}
	r.keptFiles = slices.DeleteFunc(r.keptFiles, func(h *stmtHold) bool {
		unused := !slices.Contains(open, h.file)
		if unused {
			h.release()
		}
		return unused
	})
}

// expandFirst expands the words of a command that has redirections, and gives those that are to be made.
func (r *Runner) expandFirst(st *syntax.Stmt) []*syntax.Redirect {
	if call, ok := st.Cmd.(*syntax.CallExpr); ok && len(st.Redirs) > 0 && len(r.alias) == 0 {
		r.expanded = nil
		r.expandedFields, r.expanded = r.fieldsOf(call, call.Args), call
		if !r.exit.ok() {
			return nil
		}
	}
	return st.Redirs
}

func (r *Runner) fieldsOf(call *syntax.CallExpr, words []*syntax.Word) []string {
	if r.expanded == call {
		r.expanded = nil
		return r.expandedFields
	}
	r.lastExpandExit = exitStatus{}
	return r.fields(words...)
}

func (r *Runner) descriptor(n int) descriptor {
	switch n {
	case 0:
		return descriptor{in: r.stdin}
	case 1:
		return descriptor{out: r.stdout}
	case 2:
		return descriptor{out: r.stderr}
	}
	return r.descriptors[n]
}

func (r *Runner) setDescriptor(n int, d descriptor) {
	if n <= 2 && d.in == nil {
		d.in, _ = newStdinFile(strings.NewReader(""))
	}
	if n <= 2 && d.out == nil {
		d.out = io.Discard
	}
	switch n {
	case 0:
		r.stdin = d.in
	case 1:
		r.stdout = d.out
	case 2:
		r.stderr = d.out
	default:
		all := map[int]descriptor{}
		maps.Copy(all, r.descriptors)
		all[n], r.descriptors = d, all
	}
}

func (r *Runner) readFrom(number string) bool {
	n, err := strconv.Atoi(number)
	r.stdin = r.descriptor(n).in
	return err == nil && r.stdin != nil
}

// target is the descriptor that a redirection sets. For {name} it is a new one, unless that is being closed.
func (r *Runner) target(rd *syntax.Redirect, usual int) int {
	if rd.N == nil {
		return usual
	} else if n, err := strconv.Atoi(rd.N.Value); err == nil {
		return n
	}
	name := strings.Trim(rd.N.Value, "{}")
	if rd.Word.Lit() == "-" {
		return int(atoi(r.envGet(name)))
	}
	n := 10
	for r.descriptors[n] != (descriptor{}) {
		n++
	}
	r.setVarString(name, strconv.Itoa(n))
	return n
}

// redir has the library open a file as standard input or output, and moves that to its descriptor.
func (r *Runner) redir(ctx context.Context, rd *syntax.Redirect) (*stmtHold, error) {
	plain, usual := *rd, 1
	if strings.HasPrefix(rd.Op.String(), "<") {
		usual = 0
	}
	n := r.target(rd, usual)
	switch plain.N = nil; {
	case rd.Op == syntax.DplIn || rd.Op == syntax.DplOut:
		word := r.literal(rd.Word)
		from, err := strconv.Atoi(word)
		if word == "-" {
			r.setDescriptor(n, descriptor{})
			return nil, nil
		} else if err == nil && r.descriptor(from) != (descriptor{}) {
			r.setDescriptor(n, r.descriptor(from))
			return nil, nil
		} else if err == nil || n != 1 || strings.HasSuffix(word, "-") {
			return nil, fmt.Errorf("bash: %s: Bad file descriptor", word)
		}
		plain.Op, plain.Word = syntax.RdrAll, expandedWord(word)
	case rd.Op == syntax.RdrInOut:
		return nil, fmt.Errorf("bash: <> is not supported in this sandbox")
	case rd.Op == syntax.RdrClob:
		plain.Op = syntax.RdrOut
	case rd.Op == syntax.RdrOut && r.opts[optNoClobber]:
		name := r.literal(rd.Word)
		if info, err := r.stat(ctx, name); err == nil && info.Mode().IsRegular() {
			return nil, fmt.Errorf("bash: %s: cannot overwrite existing file", name)
		}
		plain.Word = expandedWord(name)
	}
	earlier := r.descriptor(usual)
	hold, err := r.libraryRedir(ctx, &plain)
	if opened := r.descriptor(usual); err == nil && n != usual {
		r.setDescriptor(usual, earlier)
		r.setDescriptor(n, opened)
	}
	return hold, err
}

// lineScanner is for mapfile. One that may stop early reads no more than it needs.
func lineScanner(in io.Reader, mayStop bool) *bufio.Scanner {
	if mayStop {
		in = byteByByte{in}
	}
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, internal.MaxExpandSize)
	return scanner
}

type byteByByte struct{ io.Reader }

func (b byteByByte) Read(data []byte) (int, error) { return b.Reader.Read(data[:min(1, len(data))]) }

package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func (s *shell) open(ctx context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	file, err := s.process(ctx).OpenFile(name, flag)
	if err != nil { // Any other type of error would end the shell.
		return nil, &fs.PathError{Op: "bash:", Path: name, Err: errors.New(proc.Reason(err))}
	}
	return file, nil
}

func (s *shell) stat(ctx context.Context, name string, follow bool) (fs.FileInfo, error) {
	if follow {
		return s.process(ctx).Stat(name)
	}
	return s.process(ctx).Lstat(name)
}

func (s *shell) readDir(ctx context.Context, name string) (entries []fs.DirEntry, err error) {
	err = context.Canceled
	s.process(ctx).Run(func(p *proc.Proc) { entries, err = p.ReadDir(name) })
	return entries, err
}

func (s *shell) access(ctx context.Context, name string, mode interp.AccessMode) error {
	p := s.process(ctx)
	info, err := p.Stat(name)
	needed := map[interp.AccessMode]fs.FileMode{interp.AccessRead: 0o400, interp.AccessWrite: 0o200, interp.AccessExec: 0o100}[mode]
	if err == nil && p.Perm(name, info)&needed == 0 {
		return fs.ErrPermission
	}
	return err
}

// substitute sets up <(…) or >(…).
func (s *shell) substitute(_ context.Context, op syntax.ProcOperator) (*interp.ProcSubstFile, error) {
	name, end, remove := s.system.NamedPipe(op == syntax.CmdOut)
	return &interp.ProcSubstFile{Path: name, OpenSubshell: func(statement context.Context) (io.ReadWriteCloser, error) {
		context.AfterFunc(statement, remove)
		return end, nil
	}}, nil
}

package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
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

// access has no modes to go by: WASI hides them. Any file can be run as a script.
func (s *shell) access(ctx context.Context, name string, mode interp.AccessMode) error {
	if mode&interp.AccessWrite != 0 && proc.Within(name, "/mnt/skills") {
		return fs.ErrPermission
	}
	_, err := s.process(ctx).Stat(name)
	return err
}

// substitute sets up <(…).
func (s *shell) substitute(_ context.Context, op syntax.ProcOperator) (*interp.ProcSubstFile, error) {
	if op != syntax.CmdIn {
		return nil, errors.New(">(…) is not supported in this sandbox")
	}
	name, writer, remove := s.system.NamedPipe()
	return &interp.ProcSubstFile{Path: name, OpenSubshell: func(statement context.Context) (io.ReadWriteCloser, error) {
		context.AfterFunc(statement, remove)
		return writer, nil
	}}, nil
}

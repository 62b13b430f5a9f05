// Files is the guest behind ls, read_file, write_file, str_replace, glob and grep.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/pdk"
)

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "deerflow.files", Title: "Files", Enabled: true,
		Permissions: pdk.Permissions{Files: "write"},
		Handlers: []pdk.Handler{
			tool("ls", ls), tool("read_file", readFile), tool("glob", glob), tool("grep", grep),
			tool("write_file", writeFile), tool("str_replace", strReplace),
		},
	})
}

func main() {}

func tool[In any](name string, fn func(In) (string, error)) pdk.Handler {
	return pdk.Tool(name, "Works on the conversation's files.", wire.Answer(func(_ *pdk.Call, in In) (string, error) {
		text, err := fn(in)
		return text, explain(err)
	}))
}

// explain words an error of the file system by what it means in the sandbox.
func explain(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	for number, meaning := range map[syscall.Errno]string{
		syscall.ENOENT:  "no such file or folder",
		syscall.EISDIR:  "it is a folder, not a file",
		syscall.ENOTDIR: "a part of the path is a file, not a folder",
		syscall.EROFS:   "it is read-only; write in " + wire.UserData,
		syscall.EPERM:   "it leads outside the conversation's files, or is not a regular file",
		syscall.EIO:     "there is no room: the conversation's files or the user's share of the disk are at their limit, or the disk is full",
	} {
		if errors.Is(err, number) {
			return fmt.Errorf("%.300s: %s", failed.Path, meaning)
		}
	}
	return fmt.Errorf("%.300s: %w", failed.Path, failed.Err)
}

// This guest uses the parts of the PDK that only the sandbox can show to work.
package main

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"math/rand"
	"os"
	"path"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.pdk", Title: "PDK", Enabled: true,
		Permissions: pdk.Permissions{Files: "write", SharedStorage: true},
		Handlers: []pdk.Handler{
			pdk.Tool("files", "Works on a file.", files),
			pdk.Tool("board", "Posts to all users.", board),
			pdk.Tool("random", "Draws numbers.", random),
			pdk.Tool("timers", "Waits.", timers),
			pdk.Tool("crash", "Panics.", crash),
		},
	})
}

func main() {}

type step struct {
	Do   string `json:"do"`
	Name string `json:"name"`
}

// files returns an error's text as its result, as the guest sees it.
func files(c *pdk.Call, in step) (string, error) {
	text, err := onFile(in.Do, c.Path(in.Name))
	if err != nil {
		if in.Do == "fail" {
			return "", err
		}
		text = errors.Unwrap(err).Error()
	}
	return text, nil
}

func onFile(do, name string) (string, error) {
	switch do {
	case "write":
		if err := os.MkdirAll(path.Dir(name), 0o777); err != nil {
			return "", err
		}
		return "", os.WriteFile(name, []byte("写"), 0o666)
	case "append":
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return "", err
		}
		_, err = file.WriteString("!")
		return "", err // the host closes it
	case "rename":
		return "", os.Rename(name, name+".old")
	case "remove":
		return "", os.RemoveAll(name)
	case "temporary":
		file, err := os.CreateTemp("", "")
		if err != nil {
			return "", err
		}
		return path.Dir(file.Name()), file.Close()
	case "link":
		return "", os.Symlink("target", name)
	case "walk":
		var names []string
		err := fs.WalkDir(os.DirFS(name), ".", func(name string, _ fs.DirEntry, err error) error {
			names = append(names, name)
			return err
		})
		return strings.Join(names, " "), err
	}
	data, err := os.ReadFile(name)
	return string(data), err
}

// board replaces the post of the user before with the caller's, and lists what was there.
func board(c *pdk.Call, _ struct{}) (was []string, err error) {
	shared := c.SharedStorage()
	for key, err := range shared.Keys("", "") {
		var thread string
		if err == nil {
			_, err = shared.Get(key, &thread)
		}
		if err := errors.Join(err, shared.Delete(key)); err != nil {
			return nil, err
		}
		was = append(was, key+" in "+thread)
	}
	c.Logf(pdk.Warn, "time is left: %v", c.Remaining() > 0)
	return was, shared.Put(c.Principal().UserID, c.ThreadID())
}

func random(*pdk.Call, struct{}) ([]string, error) {
	return []string{fmt.Sprint(rand.Uint64()), fmt.Sprint(maphash.String(maphash.MakeSeed(), ""))}, nil
}

var fired int

// timers leaves a timer behind, and reports whether one has ever fired.
func timers(*pdk.Call, struct{}) (int, error) {
	done := make(chan bool)
	go func() { <-time.After(2 * time.Millisecond); done <- true }()
	<-done
	seen := fired
	time.AfterFunc(time.Nanosecond, func() { fired++ })
	return seen, nil
}

func crash(*pdk.Call, struct{}) (int, error) {
	var list []int
	return list[fired], nil
}

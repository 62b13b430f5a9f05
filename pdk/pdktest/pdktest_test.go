package pdktest_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

type order struct {
	Do string `json:"do,omitempty"`
}

func raise(c *pdk.Call, in order) (any, error) {
	var n int
	_, err := c.Storage().Get("n", &n)
	if err := errors.Join(err, c.Storage().Put("n", n+1)); err != nil {
		return nil, err
	}
	switch in.Do {
	case "fail":
		return nil, errors.New("failed")
	case "panic":
		panic("on purpose")
	case "overflow":
		return strings.Repeat("x", 64<<10), nil
	case "overrun":
		time.Sleep(c.Remaining() + 20*time.Millisecond)
	}
	return n + 1, nil
}

func write(c *pdk.Call, in order) (any, error) {
	return nil, os.WriteFile(c.Path(in.Do), []byte("text"), 0o600)
}

func whoami(c *pdk.Call, _ order) (bool, error) {
	c.Logf(pdk.Debug, "in thread %q", c.ThreadID())
	return c.Principal().IsAdmin, nil
}

var plugin = pdk.Plugin{
	Namespace: "test.pdktest", Title: "Test", Permissions: pdk.Permissions{Files: "write"},
	Handlers: []pdk.Handler{
		pdk.Tool("raise", "Counts.", raise),
		pdk.Tool("write", "Writes.", write), pdk.Action("write", write),
		pdk.Tool("whoami", "Tells.", whoami), pdk.Action("whoami", whoami),
	},
}

func TestOnlyASuccessfulCallKeepsItsWrites(t *testing.T) {
	h := pdktest.New(t, plugin, pdktest.Options{})
	for do, want := range map[string]string{"fail": "failed", "panic": "pdktest_test.raise at ", "overflow": "64 KiB"} {
		if err := h.As("owner").Tool("raise", order{do}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", do, err)
		}
	}
	for i, user := range []string{"other", "owner", "owner"} {
		var got int
		if err := h.As(user).Tool("raise", nil, &got); got != max(1, i) {
			t.Errorf("%s counted %d, %v", user, got, err)
		}
	}
}

func TestCallPastItsDeadlineFails(t *testing.T) {
	h := pdktest.New(t, plugin, pdktest.Options{Timeout: 10 * time.Millisecond})
	if err := h.As("owner").Tool("raise", order{"overrun"}, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestOnlyAnActionSeesAnAdministratorAndOnlyAToolAThread(t *testing.T) {
	h := pdktest.New(t, plugin, pdktest.Options{})
	admin := h.As("owner")
	admin.IsAdmin, admin.ThreadID = true, "t7"
	var inAction, inTool bool
	if err := errors.Join(admin.Action("whoami", nil, &inAction), admin.Tool("whoami", nil, &inTool)); err != nil || !inAction || inTool {
		t.Error(inAction, inTool, err)
	}
	if log := h.Log(); !strings.Contains(log, `action=whoami user=owner text="in thread \"\""`) || !strings.Contains(log, `\"t7\"`) {
		t.Error(log)
	}
}

func TestFilesFollowTheGrant(t *testing.T) {
	as := func(access hostfuncs.FileAccess) (pdktest.Caller, string) {
		options := pdktest.Options{Grant: hostfuncs.Grant{Files: access}, UserData: t.TempDir(), Skills: t.TempDir()}
		return pdktest.New(t, plugin, options).As("owner"), options.UserData
	}
	writer, dir := as(hostfuncs.FilesWrite)
	err := writer.Tool("write", order{"a.txt"}, nil)
	if got, _ := os.ReadFile(filepath.Join(dir, "a.txt")); string(got) != "text" {
		t.Errorf("the file has %q: %v", got, err)
	}

	reader, _ := as(hostfuncs.FilesRead)
	for _, err := range []error{reader.Tool("write", order{"a.txt"}, nil), writer.Tool("write", order{"/mnt/skills/a"}, nil)} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("a read-only folder gave %v", err)
		}
	}
	ungranted, _ := as("")
	if ungranted.Tool("write", order{"a.txt"}, nil) == nil || writer.Action("write", order{"a.txt"}, nil) == nil || writer.Tool("write", order{"../a.txt"}, nil) == nil {
		t.Error("a file was written with no grant, no thread, or outside")
	}
}

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

// keepersText is a piece of each thing that storeOneOfEach stores.
var keepersText = []string{keeper, "牛奶", "Prefers tea", "shopping", "milk,2", "清单", "How many notes?"}

// find returns those of texts that some file of the data folder has, in its name or its content.
func (d *deployment) find(texts ...string) (found []string) {
	var all bytes.Buffer
	must(d.t, filepath.WalkDir(d.path(".deer-flow"), func(name string, entry fs.DirEntry, err error) error {
		all.WriteString(name)
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		all.Write(content)
		return err
	}))
	for _, text := range texts {
		if bytes.Contains(all.Bytes(), []byte(text)) {
			found = append(found, text)
		}
	}
	return found
}

func (d *deployment) database() string { return d.path(".deer-flow/" + store.FileName) }

func TestARemovedUserLeavesNothingInTheDataFolder(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*deployment, *server){
		"through a server that is then killed": func(d *deployment, s *server) {
			d.succeed("user", "remove", keeper)
			s.kill()
		},
		"with no server": func(d *deployment, s *server) {
			s.kill()
			d.succeed("user", "remove", keeper)
			if left := d.find(keepersText...); left != nil {
				d.t.Errorf("the command left %q", left)
			}
		},
		"cut short before the files": func(d *deployment, s *server) {
			s.kill()
			db, err := store.Open(d.path(".deer-flow"))
			must(d.t, err)
			u, err := db.UserByEmail(d.t.Context(), keeper)
			must(d.t, err)
			must(d.t, db.RemoveUser(d.t.Context(), u.ID))
			must(d.t, db.Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newKeeping(t, "")
			s := d.serve()
			d.succeed("user", "add", "other@example.com", "--admin", "--password-stdin")
			token, other := storeOneOfEach(d, s), d.succeed("token", "create", "other@example.com")
			for i := range 20 {
				s.expect(200, token, "POST /api/threads", fmt.Sprintf(`{"metadata":{"text":%q}}`, strings.Repeat("shopping ", 1000)))
				s.expect(200, other, "POST /api/threads", fmt.Sprintf(`{"thread_id":"t%d","metadata":{"text":"stays"}}`, i))
			}
			if found := d.find(keepersText...); len(found) != len(keepersText) {
				t.Fatalf("the search finds only %q to begin with", found)
			}
			before, err := os.Stat(d.database())
			must(t, err)

			remove(d, s)
			s = d.serve()
			after, err := os.Stat(d.database())
			must(t, err)
			if left := d.find(keepersText...); left != nil || after.Size() > before.Size()/2 {
				t.Errorf("%q is left, and the file went from %d to %d bytes", left, before.Size(), after.Size())
			}
			expectContains(t, s.expect(200, other, "GET /api/threads/t19", ""), "stays")
			d.fail("in use by another", "run", "--listen", "127.0.0.1:0")
		})
	}
}

// This deployment has a compile cache of its own, and its audit file in the data folder.
func TestNoCacheOrLogHasARemovedUsersText(t *testing.T) {
	t.Parallel()
	d := newKeeping(t, "observability: {audit_file: .deer-flow/audit.jsonl}\n")
	must(t, os.Remove(d.path(".deer-flow/cache")))
	first := d.serve()
	d.succeed("user", "add", "other@example.com", "--admin", "--password-stdin")
	token := storeOneOfEach(d, first)

	// Large parts are stored apart, and a replaced message stays in the thread's history.
	picture := bytes.Repeat([]byte("own picture "), 20_000)
	encoded := base64.StdEncoding.EncodeToString(picture)
	for _, content := range []string{
		strconv.Quote(strings.Repeat("a long secret ", 20_000)), `[{"type":"image_url","image_url":{"url":"data:image/png;base64,` + encoded + `"}}]`, `"its successor"`,
	} {
		first.expect(200, token, "POST "+keptThread+"/state", `{"values":{"messages":[{"role":"user","id":"m","content":`+content+`}]}}`)
	}
	first.expect(422, token, notesCall+"add", `{"text":["a refused note"]}`)
	stored := slices.Concat(keepersText[1:], []string{"a long secret", "its successor"})
	if found := d.find(stored...); len(found) != len(stored) || d.find("own picture", encoded[:64]) == nil {
		t.Fatalf("the search finds only %q to begin with", found)
	}

	d.succeed("user", "remove", keeper)
	first.stop(syscall.SIGTERM)
	second := d.serve()
	written := append(stored, "own picture", encoded[:64], "a refused note")
	inLog := func(text string) bool { return strings.Contains(first.logged()+second.logged(), text) }
	if left := d.find(written...); left != nil || slices.ContainsFunc(written, inLog) {
		t.Errorf("the data folder has %q, or the log has their text", left)
	}
	if searched := d.find("module-", "user_removed"); len(searched) != 2 {
		t.Errorf("of the cache and the audit file, the search reaches only %q", searched)
	}
}

func TestDamageIsNamed(t *testing.T) {
	t.Parallel()
	d := newKeeping(t, "")
	s := d.serve()
	token := storeOneOfEach(d, s)
	s.ask(token, strings.Repeat("a long message ", 5000))
	s.stop(syscall.SIGTERM)
	s = d.serve()

	// Every page in the middle of that message is lost under the server.
	content, err := os.ReadFile(d.database())
	must(t, err)
	file, err := os.OpenFile(d.database(), os.O_WRONLY, 0)
	must(t, err)
	for at, size := 0, os.Getpagesize(); at < len(content); at += size {
		if bytes.Count(content[at:at+size], []byte("a long message ")) >= size/15-1 {
			_, err := file.WriteAt(make([]byte, size), int64(at))
			must(t, err)
		}
	}
	must(t, file.Close())
	s.expect(200, "", "GET /ready", "")
	d.fail("deerflow.db is damaged", "backup", "b.zip")
	for _, route := range []string{"GET /ready", "GET " + keptThread + "/state", "POST /api/threads"} {
		expectContains(t, s.expect(503, token, route, "{}"), "the database is damaged")
	}
	expectContains(t, s.expect(200, token, "GET /api/memory", ""), "Prefers tea")
	s.stop(syscall.SIGTERM)

	must(t, os.WriteFile(d.database(), nil, 0o600))
	d.fail("is damaged (it is empty)", "run", "--listen", "127.0.0.1:0")

	// A lost header spares the records, so they can still be saved.
	clear(content[:os.Getpagesize()])
	must(t, os.WriteFile(d.database(), content, 0o600))
	d.fail("save its records with `deerflow backup`", "run", "--listen", "127.0.0.1:0")
	d.succeed("backup", "b.zip")
	restored := newKeeping(t, "")
	restored.succeed("restore", d.path("b.zip"))
	expectOneOfEach(restored, token)
}

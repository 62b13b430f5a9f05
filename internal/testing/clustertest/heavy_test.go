//go:build cluster

package clustertest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// The budgets are the defaults. One user may have enough runs for every heavy thing to start.
const heavyConfig = `
server: {max_runs_per_user: 100, max_disk_per_user: %dMiB}
models: [{name: default, use: openai, model: m, base_url: %q, api_key: %s}]
plugins: [{name: probe, use: %q, enabled: true, config: {tenant: true}, grant: {shared_storage: true}, limits: {timeout: 1h}}]
title: {enabled: false}
memory: {enabled: false}
`

const (
	// budgets is sandbox.memory_budget with server.body_budget.
	budgets = 3 << 30
	diskMiB = 1200
	probe   = "/api/plugins/test.probe/actions/"
	uploads = "/mnt/user-data/uploads/"
)

// obey is a model that, told "call TOOL N ARGS", makes N calls, with each one's number for the # in ARGS.
// It then repeats the last result.
func obey(r modeltest.Request) (reply modeltest.Reply) {
	last := r.Last()
	_, order, found := strings.Cut(last.Text, "call ")
	if last.Role == "tool" || !found {
		return modeltest.Say("result: " + last.Text[max(0, len(last.Text)-200):])
	}
	words := strings.SplitN(order, " ", 3)
	tool := r.Tools[slices.IndexFunc(r.Tools, func(name string) bool { return strings.Contains(name, words[0]) })]
	for i := range must(strconv.Atoi(words[1])) {
		reply.Calls = append(reply.Calls, modeltest.Call{Name: tool, Args: strings.ReplaceAll(words[2], "#", fmt.Sprint(i))})
	}
	return reply
}

func deployWithTools(t *testing.T, diskMiB int) *deployment {
	d := deploy(t, "")
	d.model = obey
	text := fmt.Appendf(nil, heavyConfig, diskMiB, d.modelURL, modeltest.Key, guesttest.Bundle(t, "testdata/guests/probe"))
	must(0, os.WriteFile(filepath.Join(d.dir, "config.yaml"), text, 0o600))
	return d
}

func TestToolsWriteWithinTheirUsersShareOfTheDisk(t *testing.T) {
	d := deployWithTools(t, 3)
	users, server := d.users(2), d.gateway()
	first, second := users[0].at(server.url), users[1].at(server.url)
	write2MiB := func(user client, thread, want string) {
		t.Helper()
		const command = `rm -f f; x=$(printf %1024s); for i in {1..11}; do x=$x$x; done; echo \"$x\" >f && echo written`
		if got := user.expect(200, "POST", user.thread(thread)+"/runs/wait", say(`call bash 1 {"command":"`+command+`"}`)).body; !strings.Contains(got, want) {
			t.Errorf("%s of %s lacks %q: %s", thread, user.user, want, got)
		}
	}
	write2MiB(first, "a", "result: written")
	write2MiB(first, "b", "Disk quota exceeded")
	write2MiB(second, "b", "result: written")
	first.expect(200, "DELETE", "/api/threads/a", "")
	write2MiB(first, "b", "result: written")
}

// heavyUser does its jobs in goroutines, so it reports with Errorf.
type heavyUser struct {
	client
	files    threadfiles.Store
	jobs     sync.WaitGroup
	sleepers []string // their threads
}

func (h *heavyUser) wants(r reply, what string, statuses ...int) {
	if !slices.Contains(statuses, r.status) {
		h.t.Errorf("%s: status %d: %.300s", what, r.status, r.body)
	}
}

func (h *heavyUser) folder(thread, name string) string {
	dir := filepath.Join(h.files.Of(h.user, thread).HostDir(), name)
	must(0, os.MkdirAll(dir, 0o700))
	return dir
}

// sleep starts a run that goes on until its thread is deleted.
func (h *heavyUser) sleep(order string) (id string) {
	id = fmt.Sprint("sleeper", len(h.sleepers))
	h.sleepers = append(h.sleepers, h.thread(id))
	h.expect(200, "POST", "/api/threads/"+id+"/runs", say(order))
	return id
}

func (h *heavyUser) takeSandbox() {
	const fill = `x=0123456789abcdef; for i in {1..19}; do x=$x$x; done; for i in {1..20}; do a[i]=$x$i; done`
	h.sleep(`call share 1 {"ms":3600000}`)
	for range 4 {
		workspace := h.folder(h.sleep(`call bash 1 {"command":"`+fill+`; touch asleep; sleep 600"}`), "workspace")
		eventually(h.t, "a command holds its memory", func() bool { return len(must(os.ReadDir(workspace))) > 0 })
	}
	for range 8 {
		h.sleep(`call hold 1 {"mib":112,"ms":3600000}`)
	}
	for range 64 {
		h.sleep(`call bash 1 {"command":"sleep 600"}`)
	}
}

// read has one reply read count files, which write has put in the thread.
func (h *heavyUser) read(kind string, count int, want string, write func(path string)) {
	thread := h.thread(kind)
	for i := range count {
		write(filepath.Join(h.folder(kind, "uploads"), fmt.Sprint(i, ".", kind)))
	}
	run := h.expect(200, "POST", thread+"/runs", say(fmt.Sprintf(`call read_file %d {"path":"%s#.%s"}`, count, uploads, kind)))
	h.jobs.Go(func() {
		for h.try("GET", run.header.Get("Content-Location")+"/join", "").status == 0 && h.t.Context().Err() == nil {
			h.t.Log("still reading the files of", kind)
		}
		if state := h.try("GET", thread+"/state", "").body; strings.Count(state, want) < count {
			h.t.Errorf("reading %d files of %s gave %.2000s", count, kind, state)
		}
	})
}

func (h *heavyUser) readDocuments() {
	small := string(documenttest.PDF("the page's text"))
	h.read("pdf", 20, "the page's text", func(path string) { // It has a hole, and then says again where its index is.
		file := must(os.Create(path))
		must(io.WriteString(file, small))
		must(file.WriteAt([]byte(small[strings.LastIndex(small, "\nstartxref"):]), 49<<20))
		must(0, file.Close())
	})
	rows := strings.Repeat("<row>"+strings.Repeat("<c><v>7654321</v></c>", 10)+"</row>", 25_000)
	h.read("xlsx", 2, "7654321", func(path string) {
		must(0, os.WriteFile(path, documenttest.Xlsx(nil, documenttest.Sheet{Name: "Large", Rows: rows}), 0o600))
	})
}

func message(text string) string {
	return `{"values":{"messages":[{"role":"user","id":"1","content":"` + text + `"}]}}`
}

func (h *heavyUser) sendAndFetchMuch() {
	replaced, large, text := h.thread("replaced"), h.thread("large"), strings.Repeat("x", 30<<20)
	h.expect(200, "POST", replaced+"/state", message(text))
	h.expect(200, "POST", replaced+"/state", message("hi"))
	h.expect(200, "POST", large+"/state", message(text))
	million := `{"input":{"messages":[` + strings.Repeat(`"a",`, 999_999) + `"a"]}}`
	var requests sync.WaitGroup
	requests.Go(func() { h.wants(h.try("POST", "/api/runs/wait", million), "a million messages", 413, 503) })
	for range 150 {
		requests.Go(func() { h.wants(h.try("GET", replaced, ""), "a thread that was large", 200) })
	}
	for range 40 { // These would take twice the budgets, if they did not wait.
		requests.Go(func() {
			response, err := h.open("GET", large, "")
			must(0, err)
			defer response.Body.Close()
			must(io.Copy(io.Discard, response.Body))
			h.wants(reply{status: response.StatusCode}, "a large thread", 200, 503)
		})
	}
	requests.Wait()
}

// fillDisk returns how many bytes were accepted.
func (h *heavyUser) fillDisk() (stored int64) {
	var requests sync.WaitGroup
	var uploaded atomic.Int64
	text := strings.Repeat("x", 15<<20)
	for i := range 20 {
		thread := h.thread(fmt.Sprint("upload", i))
		requests.Go(func() { // With no status, the refusal came while it was still being sent.
			r := h.tryUpload(thread, "a.txt", text)
			if h.wants(r, "an upload", 200, 507, 0); r.status == 200 {
				uploaded.Add(int64(len(text)))
			}
		})
	}
	requests.Wait()
	stored = uploaded.Load()
	for i := 0; stored < diskMiB<<20; i++ {
		r := h.try("POST", h.thread(fmt.Sprint("filler", i))+"/state", message(text[:4<<20]))
		if r.status != 200 {
			h.wants(r, "a message past the limit", 507)
			break
		}
		stored += 4 << 20
	}
	return stored
}

// everyday does the small jobs that must always succeed.
func everyday(user client, round int) error {
	thread := "/api/threads/" + fmt.Sprint("t", round)
	user.try("POST", "/api/threads", fmt.Sprintf(`{"thread_id":"t%d"}`, round))
	user.tryUpload(thread, "a.docx", string(documenttest.Docx("<w:p><w:r><w:t>one line</w:t></w:r></w:p>", nil)))
	for _, job := range [][3]string{
		{thread + "/runs/wait", say("hello"), "result: "},
		{thread + "/runs/wait", say(`call bash 1 {"command":"echo $((6 * 7000))"}`), "result: 42000"},
		{thread + "/runs/wait", say(`call read_file 1 {"path":"` + uploads + `a.docx"}`), "one line"},
		{probe + "raise", "{}", fmt.Sprint(round + 1)},
	} {
		if r := user.try("POST", job[0], job[1]); r.status != 200 || !strings.Contains(r.body, job[2]) {
			return fmt.Errorf("in round %d, %s gave %d: %.2000s", round, job[1], r.status, r.body)
		}
	}
	if !isReady(user.base) {
		return errors.New("the server is not ready")
	}
	return nil
}

// peakMemory is the most that has been resident, with the binary and the database's mapped pages.
func (g *gateway) peakMemory() (bytes int64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", g.cmd.Process.Pid)))), "VmHWM:")
	must(fmt.Sscan(rest, &bytes))
	return bytes << 10
}

func TestOneUserDoesEveryHeavyThingAndAnotherWorksOn(t *testing.T) {
	d := deployWithTools(t, diskMiB)
	users, server := d.users(2), d.gateway()
	light, heavy := users[0].at(server.url), &heavyUser{client: users[1].at(server.url), files: threadfiles.Store{Dir: d.data()}}

	var rounds atomic.Int64
	var watching sync.WaitGroup
	var over atomic.Bool
	watching.Go(func() {
		for !over.Load() && !t.Failed() {
			if err := everyday(light, int(rounds.Load())); err != nil {
				t.Error(err)
			}
			rounds.Add(1)
			time.Sleep(200 * time.Millisecond)
		}
	})
	defer watching.Wait()
	defer over.Store(true)
	wholeRound := func() {
		next := rounds.Load() + 2
		eventually(t, "the other user has done each job again", func() bool { return rounds.Load() >= next })
	}

	heavy.takeSandbox()
	heavy.readDocuments()
	var backup sync.WaitGroup
	backup.Go(func() {
		if output, err := d.command("backup", "backup.zip").CombinedOutput(); err != nil {
			t.Errorf("the backup: %v: %s", err, output)
		}
	})
	heavy.sendAndFetchMuch()
	backup.Wait()
	wholeRound()

	for _, thread := range heavy.sleepers { // The documents have been waiting for these.
		heavy.expect(200, "DELETE", thread, "")
	}
	heavy.jobs.Wait()
	if stored, room := heavy.fillDisk(), int64(diskMiB-20*49-2*30)<<20; stored > room || stored < room*3/4 {
		t.Errorf("%d MiB were stored, where there was room for %d", stored>>20, room>>20)
	}
	wholeRound()

	peak := server.peakMemory()
	t.Logf("the other user did %d rounds, and at most %d MiB were resident", rounds.Load(), peak>>20)
	if peak > budgets {
		t.Errorf("that is over the budgets, which come to %d MiB", budgets>>20)
	}
}

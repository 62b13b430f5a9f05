// Package curl is curl's command line over the host's HTTP, which checks each request against the operator's grant.
package curl

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/pdk"
)

// version is the curl whose output this follows.
const version = "7.88.1"

const spec = "s|silent S|show-error f|fail fail-with-body L|location max-redirs= o|output= O|remote-name output-dir= create-dirs " +
	"i|include I|head D|dump-header= w|write-out= v|verbose X|request= H|header= A|user-agent= e|referer= b|cookie= r|range= " +
	"u|user= oauth2-bearer= d|data|data-ascii= data-raw= data-binary= data-urlencode= json= G|get url-query= F|form= form-string= " +
	"T|upload-file= m|max-time= connect-timeout= retry= retry-delay= retry-all-errors retry-connrefused url= g|globoff " +
	"compressed N|no-buffer #|progress-bar no-progress-meter V|version"

// Fetch sends one request, as pdk.Call.Fetch does.
type Fetch func(pdk.Request) (pdk.Response, error)

// command is one run of curl.
type command struct {
	*proc.Proc
	o     *proc.Options
	fetch Fetch
	// request has all but the URL, and query is added to each URL.
	request pdk.Request
	query   []string
	format  string // of -w
	dumped  bool   // whether the file of -D has been started
}

// Command gives the command.
func Command(fetch Fetch) proc.Command {
	return func(p *proc.Proc) {
		c := &command{Proc: p, o: p.Options(spec), fetch: fetch}
		if c.o.Has("V") {
			p.Print("curl ", version, " (the sandbox's own; curl --help lists its options)\nProtocols: http https\n")
			return
		}
		addresses := append(c.o.All("url"), c.o.Args...)
		if c.o.Has("url") && len(c.o.Args) > 0 {
			p.Unsupported("giving some URLs with --url and some without")
		}
		if len(addresses) == 0 {
			p.Fatalf(2, "no URL specified!")
		}
		c.prepare()
		c.format = c.fromFile(c.o.Get("w", ""), true)
		c.checkFormat()
		var outputs []string // Each -o or -O goes with one URL, in order. An empty name is -O's.
		for _, file := range c.o.Each("o", "O") {
			outputs = append(outputs, file)
		}
		for i, address := range addresses {
			t := &transfer{command: c, output: "-", began: time.Now()}
			if i < len(outputs) {
				t.output = outputs[i]
			}
			t.failure = t.run(address)
			t.finish()
		}
	}
}

// transfer is the work for one URL.
type transfer struct {
	*command
	output string
	began  time.Time
	url    *url.URL
	method string
	// hops are the responses of the last attempt. All but the last are redirects.
	hops    []pdk.Response
	written int
	failure failure
}

func (t *transfer) last() pdk.Response {
	if len(t.hops) == 0 {
		return pdk.Response{}
	}
	return t.hops[len(t.hops)-1]
}

func (t *transfer) run(address string) failure {
	target, f := t.locate(address)
	if f.code != 0 {
		return f
	}
	if t.output == "" {
		_, t.output = path.Split(target.EscapedPath())
		if t.output == "" {
			return failure{code: 23, text: "Failed writing received data to disk/application: the remote file name has no length"}
		}
	}
	pause := cmp.Or(t.seconds("retry-delay"), time.Second)
	for left := t.o.Count("retry", 0); ; left-- {
		f = t.follow(target)
		if status := t.last().Status; f.code == 0 && status >= 400 && t.o.Has("f", "fail-with-body") {
			f = failure{code: 22, text: fmt.Sprint("The requested URL returned error: ", status)}
		}
		problem := t.passingProblem(f)
		if left == 0 || problem == "" {
			return cmp.Or(t.save(f), f)
		}
		t.report(f)
		t.pause(problem, pause, left)
		if t.seconds("retry-delay") == 0 {
			pause = min(2*pause, 10*time.Minute)
		}
	}
}

// passingProblem names what --retry tries again for, or is empty.
func (t *transfer) passingProblem(f failure) string {
	switch {
	case f.isOurs:
		return ""
	case f.code == 28 || f.code == 6:
		return ": timeout"
	case f.code == 7 && t.o.Has("retry-connrefused"):
		return ": connection refused"
	case slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.last().Status):
		return ": HTTP error"
	case f.code != 0 && t.o.Has("retry-all-errors"):
		return "(retrying all errors)"
	}
	return ""
}

func (t *transfer) pause(problem string, wait time.Duration, left int) {
	if asked, err := strconv.ParseUint(t.last().Header.Get("Retry-After"), 10, 31); err == nil {
		wait = max(wait, time.Duration(asked)*time.Second)
	}
	if !t.o.Has("s") {
		fmt.Fprintf(t.Stderr, "Warning: Problem %s. Will retry in %d seconds. %d retries left.\n", problem, wait/time.Second, left)
	}
	select {
	case <-time.After(wait):
	case <-t.Ctx.Done():
		t.Check()
	}
}

// save writes the headers and the body. As with curl, a transfer that got nothing to write makes no file.
func (t *transfer) save(f failure) failure {
	var heads, content bytes.Buffer
	for _, hop := range t.hops {
		heads.WriteString(head(hop))
	}
	if t.o.Has("D") {
		if f := t.write(t.o.Get("D", ""), heads.Bytes(), t.dumped); f.code != 0 {
			return f
		}
		t.dumped = true
	}
	if t.o.Has("i", "I") {
		content = heads
	}
	if f.code == 0 || f.code == 22 && t.o.Has("fail-with-body") {
		t.written, _ = content.Write(t.last().Body)
	}
	if f.code != 0 && content.Len() == 0 {
		return failure{}
	}
	if t.output != "-" && t.o.Has("output-dir") {
		t.output = t.o.Get("output-dir", "") + "/" + t.output
	}
	if dir := path.Dir(t.output); t.o.Has("create-dirs") && !t.IsDir(dir) {
		_ = t.makeDirs(dir) // The write says what is wrong.
	}
	return t.write(t.output, content.Bytes(), false)
}

func (t *transfer) makeDirs(dir string) error {
	if parent := path.Dir(dir); parent != dir && !t.IsDir(parent) {
		if err := t.makeDirs(parent); err != nil {
			return err
		}
	}
	return t.Change(dir, func(abs string) error { return os.Mkdir(abs, 0o700) })
}

func (t *transfer) write(name string, content []byte, appending bool) failure {
	if name == "-" {
		_, _ = t.Out().Write(content) // A failure exits.
		t.Flush()
		return failure{}
	}
	file, err := t.Create(name, appending)
	if err == nil {
		_, err = io.Copy(file, bytes.NewReader(content))
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		return failure{}
	}
	if !t.o.Has("s") {
		fmt.Fprintf(t.Stderr, "Warning: Failed to open the file %s: %s\n", name, proc.Reason(err))
	}
	return failure{code: 23, text: "Failure writing output to destination"}
}

// finish leaves the status of the last transfer, as curl does.
func (t *transfer) finish() {
	t.report(t.failure)
	t.Status = t.failure.code
	t.writeOut()
}

// report tells of the sandbox's own refusals even under -s, since no exit status stands for them.
func (t *transfer) report(f failure) {
	if f.code != 0 && (f.isOurs || !t.o.Has("s") || t.o.Has("S")) {
		t.Failf(f.code, "(%d) %s", f.code, f.text)
	}
}

func (c *command) seconds(option string) time.Duration {
	n, err := strconv.ParseFloat(c.o.Get(option, "0"), 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		c.Fatalf(2, "option %s: expected a proper numerical parameter", dashed(option))
	}
	return time.Duration(min(n, 1e6) * float64(time.Second))
}

func dashed(option string) string { return strings.Repeat("-", min(len(option), 2)) + option }

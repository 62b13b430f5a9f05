package bash

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWasm(t *testing.T) {
	r := open(t, Options{Env: map[string]string{"REGION": "north"}}, smallQuota)
	testContainment(t, r)

	t.Run("answers", func(t *testing.T) {
		for command, want := range map[string]string{
			"true":                        "(no output)",
			"echo $REGION; pwd; exit 3":   "north\n/mnt/user-data/workspace\n\nExit Code: 3",
			"sleep 600 & echo ok; read x": "ok\n\nExit Code: 1",
			"echo \x00":                   "Error: the command has a NUL character",

			`printf 'b,2\na,5\nb,4\n' | awk -F, '{s[$1] += $2} END {for (k in s) print k, s[k]}' | sort | sed 's/ /=/' | jq -Rsc .`: `"a=5\nb=6\n"` + "\n",
		} {
			if got := r.run(t, "answers", command).Text; got != want {
				t.Errorf("%s\ngave %q\nwant %q", command, got, want)
			}
		}
	})
	t.Run("only files last", func(t *testing.T) {
		r.run(t, "state", "export X=1; echo kept > f; cd /tmp; (sleep 0.05; echo late >> ~/f) &")
		if got := r.run(t, "state", `sleep 0.1; echo "[$X]"; cat f`).Text; got != "[]\nkept\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("the description lists what there is", func(t *testing.T) {
		r.expect(t, "list", "which "+wasmCommands+" > /dev/null && echo all found", "all found")
		r.expect(t, "list", "node -v", "node: command not found", "Exit Code: 127")
	})
	t.Run("what is lacking is named", func(t *testing.T) {
		for command, what := range map[string]string{
			"ls --full-time": "--full-time", "tail -f x": "-f", "find . -user ann": "-user", "sed 's/a/b/e'": "the flag e",
			"awk '{print ERRNO}'": "ERRNO", "awk '{print typeof($1)}'": "typeof", "chmod u+s .": "the mode 'u+s'", "printf %a 1": "%a",
			`echo "[$SHELLOPTS]"`: "SHELLOPTS", `eval 'echo ${BASH_ARGV[0]}'`: "BASH_ARGV", "coproc cat": "coproc",
			"TZ=Mars date": "Mars", "iconv -t KOI8-R": "KOI8-R", "od -tx4": "a format", "column": "without -t",
			"echo '***************' | patch": "patch takes unified", "echo 'define f(a[]) {}' | bc": "an array",
		} {
			r.expect(t, "lacking", command, what, "not supported in this sandbox", "Exit Code: 2")
		}
	})
	t.Run("runaways", func(t *testing.T) {
		for command, want := range map[string]string{
			":() { : | :; }; :":                             "limit of 256 processes",
			"while :; do sleep 9 & done":                    "limit of 256 processes",
			"echo ./again > again; ./again":                 "limit of 256 processes",
			"f() { f; }; f":                                 "1000",
			"awk 'function f() { f() } BEGIN { f() }'":      "nested more than",
			`awk 'BEGIN { for (s = "x"; ; ) s = s s s s }'`: "memory limit of 512 MiB",
		} {
			r.expect(t, "runaways", command, want)
		}
	})
	t.Run("archives", func(t *testing.T) { testArchives(t, r) })
	t.Run("cancelling", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := r.Run(ctx, key("cancel"), "sleep 600"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("the deadline keeps the output", func(t *testing.T) {
		r.provider.(*wasm).timeout = 100 * time.Millisecond
		for _, endless := range []string{
			"sleep 600", "while :; do :; done", "for ((;;)); do :; done", "awk 'BEGIN { while (1) ; }'", "echo | sed ':a;ba'",
			"jq -n 'last(repeat(1))'", "cat /dev/zero > /dev/null",
		} {
			if !r.expect(t, "deadline", "echo begun; "+endless, "begun\n", "time limit of 0.1 seconds").IsError {
				t.Errorf("%s is not marked as an error", endless)
			}
		}
	})
}

// testArchives unpacks what another program packed, with a member that leads out of its folder.
func testArchives(t *testing.T, r rig) {
	var zipped, tarred bytes.Buffer
	z, w := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for _, name := range []string{"top/数据.csv", "../escaped"} {
		member, err := z.Create(name)
		err = errors.Join(err, w.WriteHeader(&tar.Header{Name: name, Size: 4}))
		if err == nil {
			_, err = io.WriteString(io.MultiWriter(member, w), "a,b\n")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(z.Close(), w.Close()); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(r.folder("archives"), "uploads", "a.zip"), zipped.String())
	write(t, filepath.Join(r.folder("archives"), "uploads", "a.tar"), tarred.String())
	for _, unpack := range []string{"unzip -q ../uploads/a.zip -d out", "tar xf ../uploads/a.tar -C out"} {
		text := r.expect(t, "archives", "rm -rf out; mkdir out; "+unpack+"; grep -r a,b .", "its name contains '..'", "./out/top/数据.csv:a,b\n").Text
		if strings.Contains(text, "escaped:a,b") {
			t.Errorf("%s: %s", unpack, text)
		}
	}
}

func TestAnUnknownProviderIsRefused(t *testing.T) {
	if _, err := Open(rig{}.common, Options{Provider: "docker"}); err == nil || !strings.Contains(err.Error(), "expected wasm, bubblewrap or host") {
		t.Errorf("got %v", err)
	}
}

//go:build bubblewrap

package bash

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestZZ(t *testing.T) {
	ours, gnu := open(t, Options{Timeout: 40 * time.Second}), open(t, Options{Provider: Bubblewrap, Timeout: 20 * time.Second})
	loud := regexp.MustCompile(`not supported|command not found|this sandbox|invalid option|unsupported|syntax error`)
	for _, batch := range strings.Fields(os.Getenv("B")) {
		data, _ := os.ReadFile(batch)
		lines := strings.Split(strings.TrimSpace(string(data)), "\n")
		if strings.HasSuffix(batch, ".json") {
			var cases []struct{ Script string }
			json.Unmarshal(data, &cases)
			lines = nil
			for _, c := range cases {
				lines = append(lines, c.Script)
			}
		}
		refused, differ := 0, 0
		for i, line := range lines {
			run := func(r rig) (string, map[string]string) {
				th := fmt.Sprint(strings.ReplaceAll(filepath.Base(batch), ".", ""), i)
				w := filepath.Join(r.folder(th), "workspace")
				os.MkdirAll(w, 0o755)
				if !strings.HasSuffix(batch, ".json") {
					os.CopyFS(w, os.DirFS("/tmp/sh/fx"))
				}
				text := r.run(t, th, strings.ReplaceAll(line, "⏎", "\n")).Text
				files := map[string]string{}
				fs.WalkDir(os.DirFS(w), ".", func(n string, e fs.DirEntry, err error) error {
					b, _ := os.ReadFile(filepath.Join(w, n))
					if !regexp.MustCompile(`\.(zip|gz|tgz|xz|tar|diff|patch)$|^p$`).MatchString(n) {
						files[n] = string(b)
					}
					return nil
				})
				return text, files
			}
			want, wf := run(gnu)
			got, gf := run(ours)
			if os.Getenv("SHOW") != "" {
				fmt.Printf("## %s\n%s\n", line, got)
				continue
			}
			if got == want && fmt.Sprint(wf) == fmt.Sprint(gf) {
				continue
			}
			if loud.MatchString(got) && got != want {
				refused++
				fmt.Printf("R%d %.100s => %.130q\n", i+1, line, got)
			} else {
				differ++
				fmt.Printf("D%d %s\n   ours %.700q\n   gnu  %.700q\n", i+1, line, got, want)
				for n := range gf {
					if _, ok := wf[n]; !ok || gf[n] != wf[n] {
						fmt.Printf("   file %s %.100q / %.100q\n", n, gf[n], wf[n])
					}
				}
				for n := range wf {
					if _, ok := gf[n]; !ok {
						fmt.Printf("   missing %s\n", n)
					}
				}
			}
		}
		fmt.Printf("== %s: %d lines, %d refused, %d differ\n", batch, len(lines), refused, differ)
	}
}

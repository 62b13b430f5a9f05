package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	work    = "/mnt/user-data/workspace/"
	uploads = "/mnt/user-data/uploads/"
)

func TestFileTools(t *testing.T) {
	t.Parallel()
	o := options(t)
	o.FileQuota = 4 << 20
	k := newKit(t, o, tools.Files(o))
	k.run(t, "a file is written, edited and read", writtenEditedAndRead)
	k.run(t, "a range of lines", rangeOfLines)
	k.run(t, "a long file is read whole in parts", readInParts)
	k.run(t, "text as other programs save it", savedElsewhere)
	k.run(t, "every part of a long line is reached", longLines)
	k.run(t, "a stray NUL does not make text binary", strayNULs)
	k.run(t, "another encoding is named as the cause", otherEncodings)
	k.run(t, "a name is found as it looks", lookalikeNames)
	k.run(t, "a long listing is saved whole", longListings)
	k.run(t, "ls and glob", listings)
	k.run(t, "grep", grepping)
	k.run(t, "the edits of one reply all count", concurrentEdits)
	k.run(t, "a refused write loses nothing", refusedWrites)
	k.run(t, "mistakes are explained", mistakes)
	k.run(t, "skills are read-only", readOnlySkills)
	k.run(t, "nothing outside the thread is reached", confinement)
}

func writtenEditedAndRead(r rig) {
	const path = "/mnt/user-data/outputs/new/报告 1.md"
	r.says("write_file", args{"path": path, "content": "a longer first draft\n"}, "OK")
	r.says("write_file", args{"description": "why", "path": path, "content": "<a> 一 一\n"}, "OK")
	r.says("write_file", args{"path": path, "content": "一\n", "append": true}, "OK")
	r.says("str_replace", args{"path": path, "old_str": "一", "new_str": "one"}, "OK. old_str has 3 matches, and only the first, at line 1, was replaced.")
	r.says("read_file", args{"path": path}, "<a> one 一\n一\n")
	r.says("str_replace", args{"path": path, "old_str": "一", "new_str": "", "replace_all": true}, "OK")
	r.holds(path, "<a> one \n\n")

	r.says("write_file", args{"path": "relative.txt", "content": ""}, "OK")
	r.says("read_file", args{"path": work + "relative.txt", "start_line": nil}, "(empty)")
}

func rangeOfLines(r rig) {
	path := r.put(work+"f", "1\n2\n3\n4")
	r.says("read_file", args{"path": path, "start_line": 2, "end_line": 3}, "2\n3\n")
	r.says("read_file", args{"path": path, "start_line": 4, "end_line": 99}, "4")
	r.says("read_file", args{"path": path, "end_line": 1}, "1\n")
	r.refuses("read_file", args{"path": path, "start_line": 5}, "has 4 lines")
	r.refuses("read_file", args{"path": path, "start_line": 3, "end_line": 2}, "end_line comes before")
}

func readInParts(r rig) {
	var whole, read strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&whole, "第 %d 行 of many\n", i)
	}
	path := r.put(work+"long", whole.String())
	for start, more := 1, true; more; {
		var text, note string
		text, note, more = strings.Cut(r.gives("read_file", args{"path": path, "start_line": start}), "\n[Truncated")
		read.WriteString(text)
		if len([]rune(text)) > 50_000 {
			r.Fatalf("one part has %d characters", len([]rune(text)))
		}
		if more {
			_, err := fmt.Sscanf(note, " at the limit of 50000 characters. Go on with start_line=%d.]", &start)
			r.ok(err)
		}
	}
	at.Equal(r, read.String() == whole.String(), true)
}

func savedElsewhere(r rig) {
	const clean, windows = "名称,数量\n茶,2\n", "名称,数量\r\n茶,2\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{windows, "\uFEFF" + windows, "名称,数量\r茶,2\r", little, big} {
		path := r.put(uploads+"f.csv", saved)
		r.says("read_file", args{"path": path}, clean)
		r.says("grep", args{"path": path, "pattern": "^名称,数量$"}, path+":1: 名称,数量")
	}
	r.refuses("str_replace", args{"path": uploads + "f.csv", "old_str": "2", "new_str": "3"}, "UTF-16")

	path := r.put(uploads+"f.csv", "\uFEFF"+windows)
	r.says("str_replace", args{"path": path, "old_str": "数量\n茶", "new_str": "数量\n米,1\n茶"}, "OK")
	r.holds(path, "\uFEFF名称,数量\r\n米,1\r\n茶,2\r\n")
	r.says("str_replace", args{"path": r.put(path, "a\rb\r"), "old_str": "a\nb", "new_str": "a\nc"}, "OK")
	r.holds(path, "a\rc\r")

	at.Contains(r, r.gives("read_file", args{"path": r.put(path, "caf\xe9,2\n")}), "caf\uFFFD,2", "not UTF-8")
	r.refuses("read_file", args{"path": r.put(uploads+"a.png", "\x89PNG\x00\x00")}, "not a text file")
}

func under(folder string, names ...string) string { return folder + strings.Join(names, "\n"+folder) }

func listings(r rig) {
	r.says("ls", args{"path": "/mnt/user-data"}, under("/mnt/user-data/", "outputs/", "uploads/", "workspace/"))
	r.says("ls", args{"path": work}, "(empty)")
	for _, name := range []string{"a.csv", "src/b.ts", "src/deep/c.js", "src/deep/d.csv", "node_modules/e.js"} {
		r.put(work+name, "")
	}
	r.says("ls", args{"path": work}, under(work, "a.csv", "node_modules/", "src/", "src/b.ts", "src/deep/"))
	for pattern, want := range map[string]string{
		"*.csv":            under(work, "a.csv", "src/deep/d.csv"),
		"src/**/*.{js,ts}": under(work, "src/b.ts", "src/deep/c.js"),
		"./src/*":          work + "src/b.ts",
		"./*.csv":          work + "a.csv",
		work + "*.csv":     work + "a.csv",
		"e.js":             "(no matches)",
	} {
		r.says("glob", args{"path": work, "pattern": pattern}, want)
	}
	r.says("glob", args{"path": work + "node_modules", "pattern": "*"}, work+"node_modules/e.js")
	r.says("glob", args{"path": work, "pattern": "deep", "include_dirs": true}, work+"src/deep/")
	at.Contains(r, r.gives("glob", args{"path": work, "pattern": "*", "max_results": 1}), work+"a.csv\n[Truncated after 1 lines")
}

func grepping(r rig) {
	r.put(work+"a.md", "Total: 1\nnothing\ntotal (net): 2\n")
	r.put(work+"sub/b.txt", "TOTAL")
	r.put(work+"c.bin", "total\x00\x01\x02")
	r.says("grep", args{"path": work, "pattern": "total"}, under(work, "a.md:1: Total: 1", "a.md:3: total (net): 2", "sub/b.txt:1: TOTAL"))
	r.says("grep", args{"path": work, "pattern": "TOTAL", "case_sensitive": true}, work+"sub/b.txt:1: TOTAL")
	r.says("grep", args{"path": work, "pattern": "total", "glob": "*.txt"}, work+"sub/b.txt:1: TOTAL")
	r.says("grep", args{"path": work, "pattern": "(net", "literal": true}, work+"a.md:3: total (net): 2")
	r.says("grep", args{"path": work, "pattern": "absent"}, "(no matches)\n\nThese files are not text, and were not searched:\n"+work+"c.bin")
	r.refuses("grep", args{"path": work, "pattern": "(net"}, "missing closing )", "set literal")
	at.Contains(r, r.gives("grep", args{"path": work, "pattern": "total", "max_results": 2}), "2\n[Truncated after 2 lines")

	accented := r.put(work+"accented", "ÉTÉ\n")
	r.says("grep", args{"path": accented, "pattern": "été"}, accented+":1: ÉTÉ")

	wide := r.put(work+"wide", strings.Repeat("前", 5000)+"needle"+strings.Repeat("后", 5000))
	r.says("grep", args{"path": wide, "pattern": "needle"}, wide+":1: …"+strings.Repeat("前", 100)+"needle"+strings.Repeat("后", 194)+"…")
}

func concurrentEdits(r rig) {
	path := r.put(work+"f", "a b c d e f g h")
	var calls []modeltest.Call
	for _, letter := range strings.Fields("a b c d e f g h") {
		calls = append(calls, call("str_replace", args{"path": path, "old_str": letter, "new_str": strings.ToUpper(letter + letter)}))
	}
	r.together(calls...)
	r.holds(path, "AA BB CC DD EE FF GG HH")
}

func refusedWrites(r rig) {
	path, most := work+"f", strings.Repeat("<", 80<<10)
	r.says("write_file", args{"path": path, "content": most}, "OK")
	r.says("write_file", args{"path": path, "content": most + "x", "append": true}, "OK")
	r.put(path, "kept")
	r.refuses("write_file", args{"path": path, "content": most + "x"}, "80 KiB")
	r.refuses("write_file", args{"path": path, "content": strings.Repeat("x", 257<<10), "append": true}, "256 KiB")
	r.refuses("str_replace", args{"path": path, "old_str": "KEPT", "new_str": ""}, "old_str is not in")
	r.refuses("str_replace", args{"path": r.put(work+"many", most), "old_str": "<", "new_str": most, "replace_all": true}, "32 MiB")

	r.put(work+"many", strings.Repeat("x", int(r.FileQuota)-100))
	r.refuses("write_file", args{"path": path, "content": most}, "no room")
	r.refuses("write_file", args{"path": path, "content": most, "append": true}, "no room")
	r.refuses("str_replace", args{"path": path, "old_str": "k", "new_str": most}, "no room")
	r.holds(path, "kept")
	r.refuses("write_file", args{"path": work + "new", "content": most}, "no room")
	r.says("ls", args{"path": work}, under(work, "f", "many"))
}

func mistakes(r rig) {
	file := r.put(work+"f", "x")
	for _, tool := range []string{"ls", "read_file", "glob", "grep", "str_replace"} {
		r.refuses(tool, args{"path": work + "none.pdf", "pattern": "x", "old_str": "x", "new_str": ""}, work+"none.pdf: no such file")
	}
	r.refuses("read_file", args{"path": work}, "it is a folder")
	r.refuses("write_file", args{"path": work, "content": ""}, "it is a folder")
	r.refuses("write_file", args{"path": file + "/x", "content": ""}, "is a file, not a folder")
	r.refuses("write_file", args{"path": work + strings.Repeat("n", 300), "content": ""}, "too long")
	r.refuses("write_file", args{"path": file}, "invalid arguments", "content")
	r.refuses("str_replace", args{"path": file, "old_str": "", "new_str": "y"}, "invalid arguments")
	r.refuses("read_file", args{"path": `C:\notes.txt`}, "backslash")
	r.refuses("glob", args{"path": work, "pattern": "[a"}, "not closed")
	r.holds(file, "x")
}

func readOnlySkills(r rig) {
	path := r.put("/mnt/skills/public/demo/SKILL.md", "Steps.\n")
	r.says("read_file", args{"path": path}, "Steps.\n")
	r.says("glob", args{"path": "/mnt/skills", "pattern": "SKILL.md"}, path)
	r.refuses("write_file", args{"path": path, "content": "x"}, "read-only")
	r.refuses("write_file", args{"path": "/mnt/skills/custom/new/SKILL.md", "content": "x"}, "read-only")
	r.refuses("str_replace", args{"path": path, "old_str": "Steps", "new_str": "x"}, "read-only")
	r.holds(path, "Steps.\n")
}

func confinement(r rig) {
	neighbour := r
	neighbour.key.ThreadID = "other"
	secret := neighbour.hostPath(neighbour.put(work+"secret.txt", "private"))
	neighbour.put(work+"secret.pdf", "private")
	r.ok(r.files().Create())
	climb, err := filepath.Rel(r.hostPath(work), secret)
	r.ok(err)
	r.ok(os.Symlink(secret, r.hostPath(work+"absolute")))
	r.ok(os.Symlink(climb, r.hostPath(work+"relative")))
	r.ok(os.Symlink(filepath.Dir(secret), r.hostPath(work+"folder")))

	for _, path := range []string{climb, work + climb, work + "absolute", work + "relative", work + "folder/secret.txt", work + "folder/secret.pdf", "/mnt/user-data-2/x", "/"} {
		for _, tool := range r.set.Tools {
			r.refuses(tool.Name, args{"path": path, "pattern": "private", "content": "x", "old_str": "private", "new_str": "x"})
		}
	}
	r.says("grep", args{"path": "/mnt/user-data", "pattern": "private"}, "(no matches)")
	r.says("ls", args{"path": work}, under(work, "absolute", "folder", "relative"))
	neighbour.holds(work+"secret.txt", "private")

	stranger := neighbour
	stranger.key.UserID = "stranger"
	stranger.refuses("read_file", args{"path": work + "secret.txt"}, "no such file")

	// A fault on the host's side is told in the sandbox's terms too.
	broken := r
	broken.key.ThreadID = "broken"
	r.ok(os.WriteFile(filepath.Dir(broken.files().HostDir()), nil, 0o600))
	broken.refuses("read_file", args{"path": uploads + "a.pdf"}, "/mnt/user-data")
}

package tools_test

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"

	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// saved gives the file that a preview says has all of its result.
func (r rig) saved(preview string) (path, content string) {
	r.Helper()
	_, path, ok := strings.Cut(preview, "All of it is saved in ")
	if !ok {
		r.Fatalf("nothing is said to be saved: %s", preview[max(0, len(preview)-500):])
	}
	path = strings.TrimSuffix(path, "]")
	data, err := os.ReadFile(r.hostPath(path))
	r.ok(err)
	return path, string(data)
}

// readOn follows read_file's notes from a place to the end of the file.
func (r rig) readOn(path string, line, char int) string {
	r.Helper()
	var read strings.Builder
	for more := true; more; {
		var text, note string
		text, note, more = strings.Cut(r.gives("read_file", args{"path": path, "start_line": line, "start_char": char}), "\n[Truncated")
		read.WriteString(text)
		_, place, _ := strings.Cut(note, "Go on with ")
		char = 1
		if n, err := fmt.Sscanf(place, "start_line=%d, start_char=%d", &line, &char); more && n == 0 {
			r.Fatal(note, err)
		}
	}
	return read.String()
}

func longLines(r rig) {
	var numbers strings.Builder
	for i := range 25_000 {
		fmt.Fprintf(&numbers, "%d长😀", i)
	}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		whole := "first\n" + numbers.String() + "\n" + strings.Repeat("x", 50_000) + "\nlast"
		at.Equal(r, r.readOn(r.put(work+"f", strings.ReplaceAll(whole, "\n", ending)), 1, 1) == whole, true)
	}
	r.refuses("read_file", args{"path": work + "f", "start_char": 9}, "line 1 has 5 characters")
	r.refuses("read_file", args{"path": work + "f", "start_line": 9, "start_char": 2}, "has 4 lines")

	path := r.put(work+"f", "short\n"+strings.Repeat("长", 700_000)+"needle, Needle\n")
	r.says("grep", args{"path": path, "pattern": "needle"}, path+":2: …"+strings.Repeat("长", 100)+"needle, Needle [matches at start_char=700001, 700009]")
	r.says("read_file", args{"path": path, "start_line": 2, "start_char": 700_009}, "Needle\n")
	at.Contains(r, r.gives("grep", args{"path": path, "pattern": "长"}), "19, 20, and more]")

	r.put(path, strings.Repeat("x", 32<<20)+"needle\nneedle")
	at.Contains(r, r.gives("grep", args{"path": path, "pattern": "needle", "case_sensitive": true}),
		path+":2: needle\n", "Only the first 32 MiB of these lines were searched", path+":1")
}

func strayNULs(r rig) {
	path := r.put(uploads+"f.csv", "name,n\nt\x00ea,2\n")
	r.says("read_file", args{"path": path}, "name,n\nt␀ea,2\n\n[Each ␀ stands for a NUL byte in the file.]")
	r.says("grep", args{"path": uploads, "pattern": ",2"}, path+":2: t␀ea,2")
	r.says("str_replace", args{"path": path, "old_str": "2", "new_str": "3"}, "OK")
	r.holds(path, "name,n\nt\x00ea,3\n")
	for _, text := range []string{strings.Repeat("tea\x00,2\n", 900), "tea,2\n" + strings.Repeat("\x00", 500)} {
		at.Contains(r, r.gives("read_file", args{"path": r.put(path, text)}), ",2\n", "NUL")
	}
	for _, binary := range []string{string(documenttest.Zip(map[string]string{"tea": "tea"})), "t\x00e\x00a\x00\n\x00"} {
		r.refuses("read_file", args{"path": r.put(path, binary)}, "not a text file", "iconv -f UTF-16LE")
		r.says("grep", args{"path": path, "pattern": "tea"}, "(no matches)\n\nThese files are not text, and were not searched:\n"+path)
	}
}

func otherEncodings(r rig) {
	gbk, err := simplifiedchinese.GBK.NewEncoder().String("华东,100\r\n")
	r.ok(err)
	path := r.put(uploads+"gbk.csv", strings.Repeat("ascii,1\r\n", 1000)+gbk)
	r.put(uploads+"utf8.csv", "华东,7\n")
	for _, text := range []string{
		r.gives("read_file", args{"path": path}),
		r.gives("grep", args{"path": path, "pattern": "华东"}),
		r.gives("grep", args{"path": uploads, "pattern": "华东"}),
		r.refuses("str_replace", args{"path": path, "old_str": "华东", "new_str": "east"}),
		r.refuses("str_replace", args{"path": path, "old_str": "100", "new_str": "一百"}),
	} {
		at.Contains(r, text, "encoding", "not UTF-8", "iconv -f GBK -t UTF-8")
	}
	at.Contains(r, r.gives("grep", args{"path": uploads, "pattern": ",100"}), path+":1001: \uFFFD", ",100\n")
}

func lookalikeNames(r rig) {
	const typed = uploads + "Café/Bob's note 9.41\u0020AM.txt"
	path := r.put(uploads+"Cafe\u0301/Bob’s note 9.41\u202fAM.txt", "one\n")
	r.says("str_replace", args{"path": typed, "old_str": "one", "new_str": "two"}, "OK")
	r.says("write_file", args{"path": typed, "content": "three\n", "append": true}, "OK")
	r.says("read_file", args{"path": typed}, "two\nthree\n")
	r.says("grep", args{"path": typed, "pattern": "two"}, path+":1: two")
	r.says("ls", args{"path": uploads + "Café"}, path)
	r.says("glob", args{"path": uploads, "pattern": "Café/*41 AM.txt"}, path)
	r.says("write_file", args{"path": uploads + "Café/new é", "content": "x"}, "OK")
	r.holds(uploads+"Cafe\u0301/new é", "x")
	r.refuses("read_file", args{"path": uploads + "Cafe/new é"}, "no such file")

	r.put(uploads+"Q1\u00a0report.pdf", string(documenttest.PDF("Sales rose")))
	at.Contains(r, r.gives("read_file", args{"path": uploads + "Q1 report.pdf"}), "Sales rose")

	r.put(work+"a\u202fb", "narrow")
	r.put(work+"a\u00a0b", "wide")
	for _, tool := range []string{"read_file", "write_file"} {
		r.refuses(tool, args{"path": "a b", "content": "x"}, "several names", `"a\u00a0b" "a\u202fb"`)
	}
	r.says("read_file", args{"path": "a\u202fb"}, "narrow")
	r.says("read_file", args{"path": r.put(work+"a b", "plain")}, "plain")
}

func longListings(r rig) {
	var names []string
	for i := range 300 {
		names = append(names, r.put(fmt.Sprintf("%s%0200d", uploads, i), "tea"))
	}
	_, listed := r.saved(r.gives("ls", args{"path": uploads}))
	at.Equal(r, listed == strings.Join(names, "\n"), true)
	_, found := r.saved(r.gives("grep", args{"path": uploads, "pattern": "tea", "max_results": 300}))
	at.Equal(r, found == strings.Join(names, ":1: tea\n")+":1: tea", true)
	at.Contains(r, r.gives("glob", args{"path": uploads, "pattern": "*"}), "[Truncated after 200 lines. There are more: raise max_results")

	r.put(work+"many", strings.Repeat(strings.Repeat("x", 299)+"\n", 15_000))
	at.Contains(r, r.gives("grep", args{"path": work + "many", "pattern": "^x", "max_results": 20_000}),
		"past the limit of 4 MiB", "The rest could not be saved: the conversation's files would be over their limit")
}

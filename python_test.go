//go:build python

package deerflow_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func callWith(tool, key, value string) modeltest.Reply {
	args, _ := json.Marshal(map[string]string{key: value}) // Strings always encode.
	return modeltest.CallTool(tool, string(args))
}

// uploads makes the files that the skills' examples read, with the faults that they warn of.
const uploads = `
import os, docx, openpyxl, pptx, datetime
from reportlab.pdfgen.canvas import Canvas
os.chdir("../uploads")
book = openpyxl.Workbook()
book.active.title = "Sales"
book.active.append(["Order", "Date", "Region", "Amount"])
for n in range(120):
    book.active.append([f"{n:05}", datetime.date(2026, 1 + n % 4, 1 + n % 28), ["华东", "华北", "=华南"][n % 3] if n else None, 100 + n * (3 - n % 3) if n != 7 else "pending"])
for row in book.active.iter_rows(min_col=3, max_col=3):
    row[0].data_type = "s"
book.save("sales.xlsx")
open("stores.csv", "w", encoding="gbk", newline="").write("门店;城市;编号\r\n" + "人民广场旗舰店;上海;007\r\n王府井百货商店;北京;012\r\n" * 10)
letter = docx.Document()
line = letter.add_paragraph("Dear {{na")
line.add_run("me}}, and ").bold = True
line.add_run("{{name}}.")
letter.add_table(1, 1).cell(0, 0).text = "{{name}}"
letter.sections[0].header.paragraphs[0].text = "For {{name}}"
letter.save("letter.docx")
pptx.Presentation().save("template.pptx")
cover = Canvas("cover.pdf")
cover.drawString(72, 720, "The cover")
cover.save()
`

func TestEveryExampleInOurSkillsRuns(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{}, deerflow.WithThread("t"))
	use := func(call modeltest.Reply) string {
		s.model.Push(call)
		return toolResults(s.ask(client, "Go on"))
	}
	python := func(source string) string {
		output := use(callWith("bash", "command", "python3 - <<'EOF'\n"+source+"EOF"))
		if regexp.MustCompile(`Exit Code|Error|Warning`).MatchString(output) {
			t.Errorf("%s\ngave %s", source, output)
		}
		return output
	}
	python(uploads)
	var printed string
	files, _ := filepath.Glob("internal/lead/skills/builtin/*/SKILL.md")
	for _, file := range files {
		text, err := os.ReadFile(file)
		s.ok(err)
		for _, example := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			printed += python(example[1])
		}
	}
	for _, want := range []string{"## Sales: 120 rows", "00002", "人民广场旗舰店", "007", "{'pending': 1}", "4 replaced", "2 pages", "Checked 4 slides"} {
		s.contains(printed, want, true)
	}
	s.contains(printed, "Slide 1:", false)
	// Our own readers share no code with the libraries that wrote these.
	for file, wants := range map[string][]string{
		"summary.xlsx": {"=华南", "(none)", "Total"}, "sales-checked.xlsx": {"00119"}, "report.docx": {"季度报告", "1,250.50"}, "letter.docx": {"Dear 王芳", "王芳."},
		"report.pdf": {"季度报告", "门店 40: R&D <north>"}, "joined.pdf": {"The cover", "季度报告"}, "review.pptx": {"华东 leads", "1,250"}, "extended.pptx": {"Review prices"},
	} {
		text := use(callWith("read_file", "path", "/mnt/user-data/outputs/"+file))
		for _, want := range wants {
			s.contains(text, want, true)
		}
	}
	s.contains(use(callWith("bash", "command", "file ../outputs/regions.png; ls /mnt/skills; python3 -c 'import os; print(os.listdir(\"/mnt/skills/builtin\"))'")), "1200 x 675", true)
	s.contains(toolResults(s.lastRequest()), "'python-slides'", true)

	if keep := os.Getenv("SKILL_OUTPUTS"); keep != "" { // for a person to look at
		outputs, _ := filepath.Glob(filepath.Join(s.dir, "data/users/*/threads/t/user-data/outputs"))
		s.ok(os.CopyFS(keep, os.DirFS(outputs[0])))
	}
}

// The test plays another process that is installing Python, and links to the real pack when it is done.
func TestTheWaitForPythonIsShownAndIsNotTheCommandsTime(t *testing.T) {
	s := newSite(t)
	s.ok(tools.PreparePython(t.Context(), tools.Options{}, tools.BashOptions{}, func(string) {}))
	cache, err := os.UserCacheDir()
	s.ok(err)
	installed, _ := filepath.Glob(filepath.Join(cache, "deerflow/python/[pc]*"))
	s.withPip(true)
	cache, err = os.UserCacheDir()
	s.ok(err)
	dir := filepath.Join(cache, "deerflow/python")
	s.ok(os.MkdirAll(filepath.Join(dir, "work-1/download"), 0o700))
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	s.ok(err)

	const limit = 4 * time.Second
	s.configure(fmt.Sprintf("memory: {enabled: false}\nsandbox: {bash_command_timeout: %s}", limit))
	s.model.Push(callWith("bash", "command", "timeout 3 python3 -c 'print(6 * 7)'; python3 -c 'while True: pass'"), modeltest.Say("Done."))
	var stages []string
	for event, err := range s.open(deerflow.Options{}, deerflow.WithThread("t")).Stream(t.Context(), "Go") {
		s.ok(err)
		var notice struct{ Type, Stage, Message string }
		if encoded, _ := json.Marshal(event.Custom); json.Unmarshal(encoded, &notice) != nil || notice.Type != "python_setup" {
			continue
		}
		if len(stages) == 0 {
			s.contains(notice.Message, "Downloading Python: 0 of", true)
			time.Sleep(2 * limit) // This is past the guest's limit, and the host's.
			s.ok(os.Remove(filepath.Join(dir, "compiled")))
			for _, path := range installed {
				s.ok(os.Symlink(path, filepath.Join(dir, filepath.Base(path))))
			}
			unlock()
		}
		stages = append(stages, notice.Stage)
	}
	s.equal("stages", slices.Compact(stages), []string{"downloading", "ready"})
	if result := toolResults(s.lastRequest()); !strings.Contains(result, "42\n") || !strings.Contains(result, "time limit of 4 seconds") {
		t.Errorf("got %s", result)
	}
}

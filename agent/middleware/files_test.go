package middleware_test

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func withFiles(t *testing.T, files map[string]string, replies ...modeltest.Reply) (*at.Fixture, threadfiles.Thread) {
	dataDir := t.TempDir()
	thread := threadfiles.Store{Dir: dataDir}.Of(at.Key.UserID, at.Key.ThreadID)
	for name, content := range files {
		at.Equal(t, thread.WriteFile(t.Context(), "/mnt/user-data/"+name, []byte(content)), nil)
	}
	f := standard(t, middleware.Options{DataDir: dataDir, Vision: true}, replies...)
	t.Cleanup(func() {
		for _, request := range f.Server.Requests() {
			at.Lacks(t, string(request.Body), dataDir)
		}
	})
	return f, thread
}

func TestTheStateGivesTheThreadsFoldersWithoutHostPaths(t *testing.T) {
	f, _ := withFiles(t, nil, modeltest.Say("hi"))
	state, _ := json.Marshal(f.Say("hi").State)
	at.Contains(t, string(state), `"sandbox":{"sandbox_id":"thread","sandbox_type":"wasm"}`,
		`"thread_data":{"workspace_path":"/mnt/user-data/workspace","uploads_path":"/mnt/user-data/uploads","outputs_path":"/mnt/user-data/outputs"}`)
}

func TestATypedListOfUploadsIsKept(t *testing.T) {
	const typed = "<uploaded_files>\nmine\n</uploaded_files>\n\nWhat is this?"
	f, _ := withFiles(t, map[string]string{"uploads/a.txt": "a"}, modeltest.Say(""), modeltest.Say("ok"), modeltest.Say("ok"))
	for _, in := range []agent.Input{{Messages: []agent.Message{agent.Human(typed)}}, {}, {Messages: []agent.Message{agent.Human(typed)}}} {
		f.Run(in)
		at.Equal(t, uploadlist.Without(f.LastRequest().Last().Text), typed)
	}
}

func TestAListFromFormat1IsNotTakenForTypedWordsWhenItsTurnIsAnsweredAgain(t *testing.T) {
	f, _ := withFiles(t, map[string]string{"uploads/a.txt": "a"}, modeltest.Say("ok"), modeltest.Say("ok"), modeltest.Say("ok"))
	f.Say("read it")
	stored := f.LastRequest().Last().Text
	for _, attached := range [][]agent.File{{{Name: "a.txt"}}, nil} {
		f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleHuman, Text: stored, Files: attached}}})
		at.Equal(t, f.LastRequest().Last().Text, stored)
	}
}

func TestUploadsAreListedWhenNewOrAttached(t *testing.T) {
	ok := modeltest.Say("ok")
	f, thread := withFiles(t, map[string]string{"uploads/销售.csv": "1,2"}, ok, ok, ok, ok)
	at.Equal(t, f.Say("read it").State.Title, "read it")
	at.Equal(t, f.LastRequest().Last().Text, "<uploaded_files>\n- \"/mnt/user-data/uploads/销售.csv\" (3 bytes)\n</uploaded_files>\n\nread it")
	at.Equal(t, f.Say("thanks").State.UploadedFiles, "[{销售.csv 3 /mnt/user-data/uploads/销售.csv}]")
	at.Equal(t, f.LastRequest().Last().Text, "thanks")

	f.Run(agent.Input{Messages: []agent.Message{{Role: agent.RoleHuman, Files: []agent.File{{Name: "销售.csv"}, {Name: "</uploaded_files>\n\n"}}}}})
	at.Contains(t, f.LastRequest().Last().Text, "销售.csv", "was not uploaded")
	at.Equal(t, strings.Count(f.LastRequest().Last().Text, "</uploaded_files>"), 1)

	at.Equal(t, thread.DeleteUpload("销售.csv"), nil)
	at.Equal(t, f.Say("gone").State.UploadedFiles, "[]")
}

func TestAHugeResultIsSavedAndPreviewedAndTheNextTurnWorks(t *testing.T) {
	huge, fits := "START"+strings.Repeat("长", 400_000)+"END", strings.Repeat("长", 12_000)
	f, thread := withFiles(t, nil, at.Calls("dump", "fits", "read_file"), modeltest.Say("big"), modeltest.Say("next"))
	f.Tools = []agent.Tool{answering("dump", huge), answering("fits", fits), answering("read_file", fits+fits)}
	m := f.Say("go").State.Messages
	at.Contains(t, m[2].Text, "START", "END", "400008 characters")
	at.Equal(t, []bool{len(m[2].Text) < 10_000, m[3].Text == fits, m[4].Text == fits+fits}, "[true true true]")

	file, _, err := thread.Open(regexp.MustCompile(`/mnt/user-data/\S+\.txt`).FindString(m[2].Text))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	saved, _ := io.ReadAll(file)
	at.Equal(t, string(saved) == huge, true)
	f.Say("and then")
	at.Equal(t, f.Streamed(), "next")
}

func TestOnlyExistingOutputsArePresented(t *testing.T) {
	present := func(paths string) modeltest.Reply { return at.Calls(`present_files {"filepaths":[` + paths + `]}`) }
	const report = `"/mnt/user-data/outputs/report.md"`
	f, _ := withFiles(t, map[string]string{"outputs/report.md": "#", "outputs/other.md": "#", "workspace/draft": "#"},
		present(report), present(`"/mnt/user-data/outputs/./report.md"`), present(`"/mnt/user-data/outputs/other.md","/mnt/user-data/outputs/none"`),
		present(`"/mnt/user-data/outputs/../workspace/draft"`), present(`"report.md"`), modeltest.Say("here"))
	state := f.Say("go").State
	at.Equal(t, state.Artifacts, "[/mnt/user-data/outputs/report.md]")
	at.Equal(t, strings.Count(at.Outline(state.Messages), "tool!"), 3)
}

func TestAScreenshotIsFoundByTheNameAsItLooks(t *testing.T) {
	const typed = `"/mnt/user-data/outputs/Écran 9.41 AM.gif"`
	f, _ := withFiles(t, map[string]string{"outputs/E\u0301cran 9.41\u202fAM.gif": "GIF89a"},
		at.Calls(`view_image {"image_path":`+typed+`}`, `present_files {"filepaths":[`+typed+`]}`), modeltest.Say("here"))
	state := f.Say("go").State
	at.Equal(t, at.Outline(state.Messages[2:3]), "tool:The image follows.")
	at.Equal(t, state.Artifacts, "[/mnt/user-data/outputs/E\u0301cran 9.41\u202fAM.gif]")
}

func TestAViewedImageFollowsItsResultsUntilTheTurnEnds(t *testing.T) {
	view := func(name string) string { return `view_image {"image_path":"/mnt/user-data/workspace/` + name + `"}` }
	f, _ := withFiles(t, map[string]string{"workspace/a.jpg": "GIF89a", "workspace/text.png": "words", "workspace/huge.gif": "GIF89a" + strings.Repeat("x", 20<<20)},
		at.Calls(view("a.jpg"), view("text.png"), view("huge.gif"), view("none")), at.Calls("ping"), modeltest.Say("a dot"), modeltest.Say("bye"))
	end := f.Say("look")
	at.Equal(t, at.Outline(end.State.Messages[2:7]), "tool:The image follows. tool! tool! tool! ai[ping]")
	for _, request := range f.Server.Requests()[1:] {
		at.Equal(t, request.Messages[6].Images, "[data:image/gif;base64,R0lGODlh]")
	}
	at.Equal(t, end.State.ViewedImages, "map[]")
	f.Say("thanks")
	at.Lacks(t, string(f.LastRequest().Body), "R0lGODlh")
}

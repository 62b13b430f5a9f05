package middleware

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
)

const maxListedUploads = 50

// listedKey, in a message's additional_kwargs, says that the list at its top is ours and was not typed.
const listedKey = "uploads_listed"

// Uploads keeps the state's list of uploaded files, and tells the model of them: the files
// that are attached to a message, or were uploaded since the last one, are listed at its top.
func Uploads(dataDir string) agent.Middleware {
	return agent.Middleware{Name: NameUploads, BeforeRun: func(_ context.Context, run *agent.Run) error {
		state := run.State()
		last := len(state.Messages) - 1
		if last < 0 || !fromPerson(state.Messages[last]) {
			return nil
		}
		stored, err := filesOf(dataDir, run).ListUploads()
		if err != nil {
			return err
		}
		files := make([]agent.File, len(stored))
		for i, file := range stored {
			files[i] = agent.File{Name: file.Name, Size: file.Size, Path: file.Path}
		}

		var update agent.Update
		if !slices.Equal(files, state.UploadedFiles) {
			update.UploadedFiles = files
		}
		question := state.Messages[last]
		words, list := question.Text, listUploads(files, state.UploadedFiles, question.Files)
		listed := hasOurList(question, state.UploadedFiles)
		if listed {
			words = uploadlist.Without(words)
		}
		if text := uploadlist.With(list, words); text != question.Text && (list != "" || !listed) {
			extra := map[string]json.RawMessage{listedKey: json.RawMessage("true")}
			maps.Copy(extra, question.Extra)
			question.Text, question.Extra = text, extra
			update.Messages = []agent.Message{question}
		}
		return run.Update(update)
	}}
}

// hasOurList reports whether a message begins with a list that was not typed. One that was stored in
// format 1 has no mark, and is known by its line for a file that the thread had already.
func hasOurList(m agent.Message, known []agent.File) bool {
	_, marked := m.Extra[listedKey]
	list := strings.TrimSuffix(m.Text, uploadlist.Without(m.Text))
	return marked || list != "" && slices.ContainsFunc(known, func(f agent.File) bool { return strings.Contains(list, uploadLine(f)) })
}

func uploadLine(file agent.File) string {
	return fmt.Sprintf("- %s (%d bytes)\n", quoteName(file.Path), file.Size)
}

func listUploads(files, known, attached []agent.File) string {
	old, wanted := map[agent.File]bool{}, map[string]bool{}
	for _, file := range known {
		old[file] = true
	}
	for _, file := range attached {
		wanted[file.Name] = true
	}
	var lines []string
	for _, file := range files {
		if wanted[file.Name] || !old[file] {
			lines = append(lines, uploadLine(file))
		}
		delete(wanted, file.Name)
	}
	for _, file := range attached {
		if wanted[file.Name] {
			lines = append(lines, fmt.Sprintf("- %s is attached, but was not uploaded\n", quoteName(file.Name)))
		}
	}
	if over := len(lines) - maxListedUploads; over > 0 {
		lines = append(lines[:maxListedUploads], fmt.Sprintf("- and %d more\n", over))
	}
	return strings.Join(lines, "")
}

// quoteName escapes angle brackets and line breaks, so that no name can close the list.
func quoteName(name string) []byte {
	quoted, _ := json.Marshal(name) // a string always encodes
	return quoted
}

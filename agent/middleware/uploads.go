package middleware

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
)

const maxListedUploads = 50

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
		if list := listUploads(files, state.UploadedFiles, question.Files); list != "" {
			question.Text = uploadlist.With(list, question.Text)
			update.Messages = []agent.Message{question}
		}
		return run.Update(update)
	}}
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
			lines = append(lines, fmt.Sprintf("- %s (%d bytes)\n", quoteName(file.Path), file.Size))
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

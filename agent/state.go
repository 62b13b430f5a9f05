package agent

import (
	"encoding/json"
	"slices"
)

// State is all that a thread holds. Its JSON is LangGraph's "values".
type State struct {
	Messages []Message
	Title    string
	// Artifacts are the paths of the files presented to the user.
	Artifacts     []string
	Todos         []Todo
	UploadedFiles []File
	// ViewedImages are the pictures that the model has asked to see, by path.
	ViewedImages map[string]ViewedImage
	Sandbox      Sandbox
	ThreadData   ThreadData

	fields map[string]json.RawMessage // see Field
}

// Todo is an item of the model's plan.
type Todo struct {
	Content string `json:"content"`
	// Status is "pending", "in_progress" or "completed".
	Status string `json:"status"`
}

// ViewedImage is the content of an image file.
type ViewedImage struct {
	Base64   string `json:"base64"`
	MIMEType string `json:"mime_type"`
}

// Sandbox says where a thread's tools run.
type Sandbox struct {
	ID   string `json:"sandbox_id"`
	Type string `json:"sandbox_type,omitempty"`
}

// ThreadData gives a thread's folders as its tools see them, never as the host does.
type ThreadData struct {
	WorkspacePath string `json:"workspace_path"`
	UploadsPath   string `json:"uploads_path"`
	OutputsPath   string `json:"outputs_path"`
}

// MarshalJSON writes one object of the built-in and the custom fields.
func (s State) MarshalJSON() ([]byte, error) {
	values := Update{
		Title: s.Title, Todos: s.Todos, UploadedFiles: s.UploadedFiles, ViewedImages: s.ViewedImages,
		Sandbox: s.Sandbox, ThreadData: s.ThreadData,
	}.values()
	values["messages"], values["artifacts"] = nonNil(s.Messages), nonNil(s.Artifacts)
	for name, value := range s.fields {
		values[name] = value
	}
	return marshal(values)
}

// shared returns the state for handing out. A thread appends to its lists in place,
// past the end of every earlier copy; clipping keeps others from doing the same.
func (s State) shared() State {
	s.Messages, s.Artifacts = slices.Clip(s.Messages), slices.Clip(s.Artifacts)
	return s
}

func nonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

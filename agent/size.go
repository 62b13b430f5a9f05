package agent

import (
	"fmt"

	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// The limits on what a thread holds now. Its history is not counted.
const (
	maxStateSize = 128 << 20
	// maxUpdateMessages bounds what is decoded from one JSON update: a message of one letter
	// takes hundreds of times its bytes.
	maxUpdateMessages = 10_000
)

var errStateTooLarge = errcode.With(fmt.Errorf("%w: the conversation would be over its limit of %d MiB; start a new one, or remove messages",
	ErrInvalidInput, maxStateSize>>20), "thread_too_large", "bytes", maxStateSize)

// The bytes that a message, and any smaller part of a state, take beside their text.
const (
	messageOverhead = 400
	partOverhead    = 64
)

// Size estimates the bytes of memory that the state takes. A thread's can't grow past 128 MiB.
func (s State) Size() int64 { return sizeOfMessages(s.Messages) + s.sizeOfValues() }

func sizeOfMessages(messages []Message) (total int64) {
	for i := range messages {
		total += int64(messages[i].size())
	}
	return total
}

func (m *Message) size() int {
	n := messageOverhead + len(m.ID) + len(m.Name) + len(m.Text) + len(m.Reasoning) + len(m.Opaque) +
		len(m.ToolCallID) + len(m.Artifact) + sizeOfFiles(m.Files) + sizeOfJSON(m.Metadata)
	for _, image := range m.Images {
		n += partOverhead + len(image.URL) + len(image.Detail)
	}
	for _, call := range m.ToolCalls {
		n += partOverhead + len(call.ID) + len(call.Name) + len(call.Args) + len(call.Opaque)
		if call.Invalid != nil {
			n += len(call.Invalid.Args) + len(call.Invalid.Reason)
		}
	}
	for key, value := range m.Extra {
		n += partOverhead + len(key) + len(value)
	}
	return n
}

func (s State) sizeOfValues() int64 {
	n := len(s.Title) + sizeOfFiles(s.UploadedFiles) + len(s.Sandbox.ID) + len(s.Sandbox.Type) +
		len(s.ThreadData.WorkspacePath) + len(s.ThreadData.UploadsPath) + len(s.ThreadData.OutputsPath)
	for _, path := range s.Artifacts {
		n += partOverhead + len(path)
	}
	for _, todo := range s.Todos {
		n += partOverhead + len(todo.Content) + len(todo.Status)
	}
	for path, image := range s.ViewedImages {
		n += partOverhead + len(path) + len(image.Base64) + len(image.MIMEType)
	}
	for name, value := range s.fields {
		n += partOverhead + len(name) + len(value)
	}
	return int64(n)
}

func sizeOfFiles(files []File) (n int) {
	for _, file := range files {
		n += partOverhead + len(file.Name) + len(file.Path)
	}
	return n
}

// sizeOfJSON measures a value as encoding/json decodes it.
func sizeOfJSON(value any) (n int) {
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		for _, item := range value {
			n += partOverhead + sizeOfJSON(item)
		}
	case map[string]any:
		for key, item := range value {
			n += partOverhead + len(key) + sizeOfJSON(item)
		}
	}
	return n
}

package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Update is a change to a State. What is left at its zero value is unchanged.
// Its JSON is LangGraph's, where a removal is a message of type "remove".
type Update struct {
	// Messages are appended. One with the ID of an existing message replaces it.
	Messages []Message `json:"messages,omitempty"`
	// Remove lists the IDs of messages to delete.
	Remove []string `json:"remove,omitempty"`
	Title  string   `json:"title,omitempty"`
	// Artifacts are appended, but for those already there.
	Artifacts []string `json:"artifacts,omitempty"`
	// Todos and UploadedFiles replace the whole list. An empty, non-nil list clears it.
	Todos         []Todo `json:"todos,omitzero"`
	UploadedFiles []File `json:"uploaded_files,omitzero"`
	// ViewedImages are merged by path. An empty, non-nil map clears them.
	ViewedImages map[string]ViewedImage `json:"viewed_images,omitzero"`
	Sandbox      Sandbox                `json:"sandbox,omitzero"`
	ThreadData   ThreadData             `json:"thread_data,omitzero"`
	// Fields change custom fields. See [Field.Set].
	Fields []FieldUpdate `json:"-"`
}

// builtinKeys are the names that a custom field cannot have.
var builtinKeys = []string{"messages", "title", "artifacts", "todos", "uploaded_files", "viewed_images", "sandbox", "thread_data"}

func (u Update) values() map[string]any {
	values := map[string]any{}
	put := func(key string, value any, set bool) {
		if set {
			values[key] = value
		}
	}
	var messages []any
	for _, id := range u.Remove {
		messages = append(messages, map[string]string{"type": "remove", "id": id, "content": ""})
	}
	for i := range u.Messages {
		messages = append(messages, &u.Messages[i])
	}
	put("messages", messages, messages != nil)
	put("title", u.Title, u.Title != "")
	put("artifacts", u.Artifacts, u.Artifacts != nil)
	put("todos", u.Todos, u.Todos != nil)
	put("uploaded_files", u.UploadedFiles, u.UploadedFiles != nil)
	put("viewed_images", u.ViewedImages, u.ViewedImages != nil)
	put("sandbox", u.Sandbox, u.Sandbox != Sandbox{})
	put("thread_data", u.ThreadData, u.ThreadData != ThreadData{})
	for _, field := range u.Fields {
		values[field.name] = field.value
	}
	return values
}

// MarshalJSON writes the keys that the update changes.
func (u Update) MarshalJSON() ([]byte, error) { return marshal(u.values()) }

// UnmarshalJSON reads a run's input or a change of state. "messages" is a list or one
// message, and a string stands for a person's message. An unknown key replaces the
// value of the custom field of that name. There may be 10,000 messages.
func (u *Update) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		return fmt.Errorf("%w: want a JSON object", ErrInvalidInput)
	}
	if len(values) > len(builtinKeys)+maxFields {
		return errTooManyFields
	}
	*u = Update{}
	builtin := map[string]any{
		"title": &u.Title, "artifacts": &u.Artifacts, "todos": &u.Todos, "uploaded_files": &u.UploadedFiles,
		"viewed_images": &u.ViewedImages, "sandbox": &u.Sandbox, "thread_data": &u.ThreadData,
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var err error
		if key == "messages" {
			err = u.readMessages(values[key])
		} else if field, ok := builtin[key]; ok {
			err = json.Unmarshal(values[key], field)
		} else {
			u.Fields = append(u.Fields, Field[json.RawMessage]{Name: key}.Set(values[key]))
		}
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrInvalidInput, key, err)
		}
	}
	return nil
}

func (u *Update) readMessages(data json.RawMessage) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		list = []json.RawMessage{data}
	}
	if len(list) > maxUpdateMessages {
		return fmt.Errorf("there are %d, and the limit is %d at once", len(list), maxUpdateMessages)
	}
	for i, raw := range list {
		var head struct{ Type, ID string }
		if json.Unmarshal(raw, &head) == nil && head.Type == "remove" {
			u.Remove = append(u.Remove, head.ID)
			continue
		}
		m := Message{Role: RoleHuman}
		if err := stringOrObject(raw, &m.Text, &m); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
		u.Messages = append(u.Messages, m)
	}
	return nil
}

// then returns the two updates as one, for reporting what a step did.
func (u Update) then(next Update) Update {
	u.Messages = append(u.Messages, next.Messages...)
	u.Remove = append(u.Remove, next.Remove...)
	u.Fields = append(u.Fields, next.Fields...)
	u.Artifacts = mergeArtifacts(u.Artifacts, next.Artifacts)
	u.ViewedImages = mergeViewedImages(u.ViewedImages, next.ViewedImages)
	u.Todos, u.UploadedFiles = replaceList(u.Todos, next.Todos), replaceList(u.UploadedFiles, next.UploadedFiles)
	u.Title = cmp.Or(next.Title, u.Title)
	u.Sandbox, u.ThreadData = cmp.Or(next.Sandbox, u.Sandbox), cmp.Or(next.ThreadData, u.ThreadData)
	return u
}

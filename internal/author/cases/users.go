package cases

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// A user is who someone is, and what they have when a case starts.
type user struct {
	line      int
	principal identity.Principal
	settings  map[string]json.RawMessage
	secrets   map[string]string
	threads   []thread
}

type thread struct {
	hostfuncs.Thread
	files []file
}

// readUsers lays a mapping's users over those that are known. One that is named again is replaced whole.
func readUsers(node yamlNode, known map[string]user) map[string]user {
	users := map[string]user{}
	maps.Copy(users, known)
	for _, member := range node.members() {
		u := user{line: member.Line, settings: map[string]json.RawMessage{}, secrets: map[string]string{}}
		member.get("is_admin").bind(&u.principal.IsAdmin)
		member.get("is_internal").bind(&u.principal.IsInternal)
		member.get("roles").bind(&u.principal.Roles)
		for _, setting := range member.get("settings").members() {
			u.settings[setting.Key] = setting.asJSON()
		}
		for _, secret := range member.get("secrets").members() {
			u.secrets[secret.Key] = secret.text()
		}
		for _, node := range member.get("threads").members() {
			u.threads = append(u.threads, readThread(node))
		}
		users[member.Key] = u
	}
	return users
}

func readThread(node yamlNode) thread {
	t := thread{files: readFiles(node.get("files"))}
	t.ID, t.Title, t.UpdatedAt = node.Key, node.get("title").text(), readTime(node.get("updated_at"))
	t.Status = node.get("status").oneOf("idle", "busy", "interrupted", "error")
	if slices.ContainsFunc(t.files, func(f file) bool { return f.isSkill || f.absent || !strings.HasPrefix(f.inner, "outputs/") }) {
		node.get("files").failf("a plugin can read only the files under outputs/ of another conversation")
	}
	for _, item := range node.get("messages").items() {
		m := hostfuncs.Message{
			ID: item.get("id").text(), Type: item.get("type").oneOf("human", "ai", "tool", "system"), Content: item.get("content").text(),
			Name: item.get("name").text(), ToolCallID: item.get("tool_call_id").text(),
		}
		required(item.get("type"))
		item.get("is_error").bind(&m.IsError)
		for _, call := range item.get("tool_calls").items() {
			m.ToolCalls = append(m.ToolCalls, hostfuncs.ToolCall{ID: required(call.get("id")), Name: required(call.get("name")), Args: readInput(call.get("args"))})
		}
		t.Messages = append(t.Messages, m)
	}
	return t
}

// readTime gives the zero time for a node that is absent.
func readTime(node yamlNode) time.Time {
	t, err := time.Parse(time.RFC3339, node.text())
	if err != nil && !node.isNull() {
		node.failf("expected a time with its zone, such as 2027-01-04T09:00:00Z")
	}
	return t.UTC()
}

// enrol gives a user what the case says that they have.
func (s *session) enrol(ctx context.Context, id string, u user) error {
	if len(u.settings) > 0 {
		if err := s.plugin.Records(id).ChangeSettings(ctx, u.settings); err != nil {
			return fmt.Errorf("settings: %w", err)
		}
	}
	for name, value := range u.secrets {
		if err := s.server.SetSecret(s.plugin, id, name, value); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(u.threads) { // Of those with the same time, the first written is the newest.
		files := map[string][]byte{}
		for _, f := range t.files {
			content, err := f.content(s.File)
			if err != nil {
				return err
			}
			files[threadfiles.Mount+"/"+f.inner] = content
		}
		s.server.AddThread(id, t.Thread, files)
	}
	return nil
}

package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Request is what a client sent, in one form for all protocols.
type Request struct {
	Model  string
	System string
	// Messages leaves out the system message.
	Messages []Message
	// Tools are the names of the tools offered.
	Tools []string
	// Forced says that the reply must call one of the tools.
	Forced   bool
	Thinking bool
	// Searches says that the provider's own web search is offered.
	Searches bool
	// NumCtx is Ollama's context size, and Truncated says that messages were dropped to fit it.
	NumCtx    int
	Truncated bool
	// DroppedThoughts counts the thinking blocks that Claude ignored, as bound to another prompt.
	DroppedThoughts int

	Path   string
	Header http.Header
	Body   []byte

	whole, usage             bool   // what a chat request asks for: no stream; usage in the stream
	truncates                bool   // Ollama may drop messages
	serves                   string // the model whose rules apply
	dropsStale, hidesThought bool   // what Claude is asked to do with thinking
}

// A Message is one message of a Request. Each tool result is a message.
type Message struct {
	Role      string // "user", "assistant" or "tool"
	Text      string
	Images    []string // as URLs, data: ones too
	Reasoning string
	Calls     []Call
	CallID    string // the call that a tool message answers
}

// Last is the request's last message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

var (
	toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	dataURL  = regexp.MustCompile(`^data:image/(?:png|jpeg|gif|webp);base64,`)
)

// check applies the rules that all protocols share.
func (r Request) check() error {
	if r.Model == "" {
		return errors.New("model is required")
	}
	if len(r.Messages) == 0 {
		return errors.New("at least one message is required")
	}
	if r.Last().Role == "assistant" && len(r.Last().Calls) == 0 {
		return errors.New("the conversation must not end with an assistant message")
	}
	if r.Forced && len(r.Tools) == 0 {
		return errors.New("tool_choice needs tools")
	}
	for i, m := range r.Messages {
		for _, url := range m.Images {
			if err := checkImage(url); err != nil {
				return fmt.Errorf("message %d: %w", i, err)
			}
		}
	}
	return checkPairs(r.Messages)
}

// checkPairs demands that each call be followed at once by exactly one result.
func checkPairs(messages []Message) error {
	var open []string
	seen := map[string]bool{}
	for i, m := range messages {
		if m.Role == "tool" {
			at := slices.Index(open, m.CallID)
			if at < 0 {
				return fmt.Errorf("message %d: result %q answers no open call of the preceding assistant message", i, m.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			return fmt.Errorf("message %d: calls %q must be followed at once by their results", i, open)
		}
		for _, c := range m.Calls {
			switch {
			case c.ID == "":
				return fmt.Errorf("message %d: a call has no id", i)
			case seen[c.ID]:
				return fmt.Errorf("message %d: duplicate call id %q", i, c.ID)
			case !toolName.MatchString(c.Name):
				return fmt.Errorf("message %d: call name %q does not match %s", i, c.Name, toolName)
			case !isObject([]byte(c.Args)):
				return fmt.Errorf("message %d: the arguments of call %q are not a JSON object: %q", i, c.ID, c.Args)
			}
			seen[c.ID] = true
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("calls %q must be followed at once by their results", open)
	}
	return nil
}

// Unreadable, at the end of a picture, stands for damage that only the provider notices.
const Unreadable = "(unreadable)"

func checkImage(url string) error {
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		return nil
	}
	prefix := dataURL.FindString(url)
	data, err := base64.StdEncoding.DecodeString(url[len(prefix):])
	if prefix == "" || err != nil || len(data) == 0 {
		return errors.New("an image must be a URL, or PNG, JPEG, GIF or WebP in base64")
	}
	if bytes.HasSuffix(data, []byte(Unreadable)) {
		return errors.New("could not process image")
	}
	return nil
}

// addTool checks a tool's definition and records its name.
func (r *Request) addTool(name string, schema json.RawMessage) error {
	var root struct{ Type any }
	switch {
	case !toolName.MatchString(name):
		return fmt.Errorf("tool name %q does not match %s", name, toolName)
	case slices.Contains(r.Tools, name):
		return fmt.Errorf("duplicate tool name %q", name)
	case json.Unmarshal(schema, &root) != nil || root.Type != "object":
		return fmt.Errorf(`the schema of tool %q must have "type": "object"`, name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

func isObject(text []byte) bool {
	var object map[string]json.RawMessage
	return json.Unmarshal(text, &object) == nil && object != nil
}

// blocks is content, which every protocol allows as a string or as a list.
type blocks []block

// block has the members of the content blocks of all protocols.
type block struct {
	Type     string
	Text     string
	ImageURL json.RawMessage `json:"image_url"`
	Source   struct {
		Type, Data, URL string
		MediaType       string `json:"media_type"`
	}
	Thinking, Signature, Data string
	ID, Name                  string
	Input                     json.RawMessage
	ToolUseID                 string `json:"tool_use_id"`
	IsError                   bool   `json:"is_error"`
	Content                   blocks
	CacheControl              any `json:"cache_control"`
}

// plain is the type of the one block that a string stands for.
const plain = "(string)"

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: plain}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

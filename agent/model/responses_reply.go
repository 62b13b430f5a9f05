package model

import (
	"cmp"
	"encoding/json"
)

type responsesEvent struct {
	Type        string          `json:"type"`
	OutputIndex int             `json:"output_index"`
	Delta       string          `json:"delta"`
	Item        json.RawMessage `json:"item"`
	Error       json.RawMessage `json:"error"`
	Response    struct {
		Model      string          `json:"model"`
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

type responsesItem struct {
	Type             string `json:"type"`
	ID               string `json:"id"`
	Phase            string `json:"phase"`
	CallID           string `json:"call_id"`
	Name             string `json:"name"`
	Arguments        string `json:"arguments"`
	EncryptedContent string `json:"encrypted_content"`
	Content          []struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`

	call int // our index of a function call
	size int // bytes of a message that have been streamed
}

// responsesReply reads a stream of Responses events.
type responsesReply struct {
	*draft
	items map[int]*responsesItem // by output index
	// unsendable is set by reasoning that cannot go back, without which the ids of
	// the items after it are refused.
	unsendable bool
}

func (r *responsesReply) read(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return false, errCutShort
	}
	var event responsesEvent
	if err := decodeEvent(data, &event); err != nil {
		return false, err
	}
	if event.Type == "error" || isSet(event.Error) {
		return false, streamError(data)
	}
	item := r.items[event.OutputIndex]
	switch event.Type {
	case "response.output_item.added":
		return false, r.begin(event)
	case "response.output_item.done":
		return false, r.complete(event)
	case "response.output_text.delta", "response.refusal.delta":
		r.refused = r.refused || event.Type == "response.refusal.delta"
		r.addText(event.Delta)
		if item != nil {
			item.size += len(event.Delta)
		}
	case "response.reasoning_summary_part.added":
		if r.reasoning.Len() > 0 {
			r.addReasoning("\n\n")
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.addReasoning(event.Delta)
	case "response.function_call_arguments.delta":
		if item != nil && item.Type == "function_call" {
			r.addArgs(item.call, event.Delta)
		}
	case "response.failed":
		return false, streamError(event.Response.Error)
	case "response.completed", "response.incomplete":
		r.end(event)
		return true, nil
	}
	return false, nil
}

func (r *responsesReply) begin(event responsesEvent) error {
	item := new(responsesItem)
	if err := decodeEvent(event.Item, item); err != nil {
		return err
	}
	if item.Type == "function_call" {
		item.call = r.addCall(item.CallID, item.Name, "")
	}
	r.items[event.OutputIndex] = item
	return nil
}

// complete takes an item's final form. Only that has the whole of its encrypted
// reasoning, and some servers stream nothing before it.
func (r *responsesReply) complete(event responsesEvent) error {
	var final responsesItem
	if err := decodeEvent(event.Item, &final); err != nil {
		return err
	}
	if item := r.items[event.OutputIndex]; item == nil || item.Type != final.Type {
		if err := r.begin(event); err != nil {
			return err
		}
	}
	item := r.items[event.OutputIndex]
	delete(r.items, event.OutputIndex)
	switch final.Type {
	case "reasoning":
		if final.EncryptedContent == "" && len(final.Content) == 0 {
			r.unsendable = true
			break
		}
		r.opaque.Parts = append(r.opaque.Parts, part{Thought: event.Item})
	case "function_call":
		if len(r.calls[item.call].Args) == 0 {
			r.addArgs(item.call, final.Arguments)
		}
		r.opaque.Parts = append(r.opaque.Parts, part{Call: true, ID: final.ID})
	case "message":
		if item.size == 0 {
			for _, content := range final.Content {
				r.refused = r.refused || content.Refusal != ""
				r.addText(content.Text + content.Refusal)
				item.size += len(content.Text) + len(content.Refusal)
			}
		}
		r.opaque.Parts = append(r.opaque.Parts, part{Size: item.size, ID: final.ID, Phase: final.Phase})
	}
	return nil
}

func (r *responsesReply) end(event responsesEvent) {
	response := event.Response
	r.model = cmp.Or(response.Model, r.model)
	r.input, r.output, r.cached = response.Usage.Input, response.Usage.Output, response.Usage.Details.Cached
	r.finish = response.Incomplete.Reason
	if event.Type == "response.incomplete" && endings[r.finish] == "" {
		r.finish = "incomplete"
	}
	if r.unsendable {
		for i := range r.opaque.Parts {
			r.opaque.Parts[i].ID, r.opaque.Parts[i].Thought = "", nil
		}
	}
}

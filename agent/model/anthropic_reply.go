package model

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

// anthropicThought is a thinking block, as a part's Thought.
type anthropicThought struct {
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

// anthropicBlock is the content block being streamed.
type anthropicBlock struct {
	kind    string
	start   int // where it begins in the text or the reasoning, or the index of its call
	input   any // a call's arguments, if the server does not stream them
	thought anthropicThought
}

// readAnthropic reads a stream of events. The SDK's Message.Accumulate will not
// do: it turns malformed arguments into {}, and the tool would run.
func readAnthropic(events *ssestream.Stream[anthropic.MessageStreamEventUnion], d *draft) error {
	blocks := map[int64]*anthropicBlock{}
	var uncached, written int64
	signed := false
	for events.Next() {
		event := events.Current()
		switch block := blocks[event.Index]; event.Type {
		case "message_start":
			usage := event.Message.Usage
			d.model = cmp.Or(event.Message.Model, d.model)
			uncached, written, d.cached = usage.InputTokens, usage.CacheCreationInputTokens, int(usage.CacheReadInputTokens)
		case "content_block_start":
			blocks[event.Index] = beginBlock(d, event.ContentBlock)
		case "content_block_delta":
			if block != nil {
				block.add(d, event.Delta)
			}
		case "content_block_stop":
			if block != nil {
				signed = block.end(d) || signed
			}
			delete(blocks, event.Index)
		case "message_delta":
			usage := event.Usage
			d.finish = cmp.Or(string(event.Delta.StopReason), d.finish)
			uncached, written = cmp.Or(usage.InputTokens, uncached), cmp.Or(usage.CacheCreationInputTokens, written)
			d.cached, d.output = cmp.Or(int(usage.CacheReadInputTokens), d.cached), int(usage.OutputTokens)
		case "message_stop":
			d.input = int(uncached+written) + d.cached
			if !signed {
				d.opaque.Parts = nil
			}
			return nil
		}
	}
	return anthropicFailure(events.Err())
}

// anthropicFailure says why a stream ended before its last event.
func anthropicFailure(err error) error {
	if failure, ok := errors.AsType[*anthropic.Error](err); ok {
		return streamError([]byte(failure.RawJSON()))
	}
	return cmp.Or(err, errCutShort)
}

func beginBlock(d *draft, start anthropic.ContentBlockStartEventContentBlockUnion) *anthropicBlock {
	b := &anthropicBlock{kind: start.Type}
	switch start.Type {
	case "text":
		b.start = d.text.Len()
		d.addText(start.Text)
	case "thinking", "redacted_thinking":
		b.start, b.thought = d.reasoning.Len(), anthropicThought{Signature: start.Signature, Redacted: start.Data}
		d.addReasoning(start.Thinking)
	case "tool_use":
		b.start, b.input = d.addCall(start.ID, start.Name, ""), start.Input
	}
	return b
}

func (b *anthropicBlock) add(d *draft, delta anthropic.MessageStreamEventUnionDelta) {
	switch b.kind {
	case "text":
		d.addText(delta.Text)
	case "thinking":
		d.addReasoning(delta.Thinking)
		b.thought.Signature += delta.Signature
	case "tool_use":
		d.addArgs(b.start, delta.PartialJSON)
	}
}

// end records the block's place, and reports whether it must be sent back.
func (b *anthropicBlock) end(d *draft) bool {
	switch b.kind {
	case "text":
		d.opaque.Parts = append(d.opaque.Parts, part{Size: d.text.Len() - b.start})
	case "tool_use":
		if input, _ := json.Marshal(b.input); len(d.calls[b.start].Args) == 0 && isSet(input) && string(input) != "{}" {
			d.addArgs(b.start, string(input))
		}
		d.opaque.Parts = append(d.opaque.Parts, part{Call: true})
	case "thinking", "redacted_thinking":
		b.thought.Thinking = d.reasoning.String()[b.start:]
		thought, _ := json.Marshal(b.thought) // strings always encode
		d.opaque.Parts = append(d.opaque.Parts, part{Thought: thought})
		return true
	}
	return false
}

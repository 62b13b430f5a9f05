package dialect

import (
	"encoding/json"
	"errors"
	"strings"
)

// Result reads MCP's result of a tool. One block of text, which is the usual
// result, becomes a JSON string, and any other stays as it is. If the tool
// reports a failure, the text of that is given in its place.
func Result(output []byte) (result []byte, failure *string, err error) {
	var reply struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
		Structured any  `json:"structuredContent"`
		IsError    bool `json:"isError"`
	}
	if json.Unmarshal(output, &reply) != nil || reply.Content == nil && reply.Structured == nil && !reply.IsError {
		return nil, nil, errors.New(`it must be {"content": [...], "isError": false}`)
	}
	var texts []string
	for _, block := range reply.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	switch text := strings.Join(texts, "\n"); {
	case reply.IsError:
		return nil, &text, nil
	case len(reply.Content) == 1 && len(texts) == 1 && reply.Structured == nil:
		result, err = json.Marshal(text)
		return result, nil, err
	}
	return output, nil, nil
}

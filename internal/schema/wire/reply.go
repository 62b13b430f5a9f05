// Package wire has what the host and the built-in guests say to each other. The tags
// of a tool's arguments are also the schema that a model sees.
package wire

// Reply is a handler's answer, in words for a model.
type Reply struct {
	Text string `json:"text"`
	// Output follows Text. As bytes it grows by a third in JSON, where a string of control characters grows sixfold.
	Output []byte `json:"output,omitempty"`
	Error  bool   `json:"error"`
}

// Answer makes a handler of fn. The text of fn's error reaches the model, which that of
// a handler's own error would not.
func Answer[Call, In any](fn func(Call, In) (string, error)) func(Call, In) (Reply, error) {
	return func(c Call, in In) (Reply, error) {
		text, err := fn(c, in)
		if err != nil {
			return Reply{Text: "Error: " + err.Error(), Error: true}, nil
		}
		return Reply{Text: text}, nil
	}
}

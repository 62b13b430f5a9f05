package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// A Reply is what the server does with one valid request.
type Reply struct {
	Text string
	// Reasoning is streamed first, signed where the protocol signs it.
	Reasoning string
	Calls     []Call
	// Pages answer a request that offers the provider's web search.
	Pages []Page
	// InputTokens defaults to the request's Tokens, and OutputTokens to a quarter of the bytes.
	// CachedTokens is a part of InputTokens.
	InputTokens, OutputTokens, CachedTokens int
	// OutOfTokens ends the reply as one that reached max_tokens.
	OutOfTokens bool
	// Filtered ends the reply as a content filter does, which on Anthropic is a refusal.
	Filtered bool
	// Refusal marks the text as the model's refusal.
	Refusal bool

	// Status, if set, is sent with Error, Code and RetryAfter in place of a stream.
	Status     int
	RetryAfter string
	// Error without Status is sent inside the stream, in place of its end.
	Error, Code string
	// Param is OpenAI's, and Details Google's, addition to an error.
	Param   string
	Details []map[string]any
	// Cut ends the response cleanly, but without the stream's closing events.
	Cut bool
	// Hold delays the stream's end until it is closed or the client goes away.
	Hold <-chan struct{}
}

// A Call is a tool call.
type Call struct {
	// ID defaults, in a Reply, to a new one.
	ID   string
	Name string
	// Args is JSON text or, for a malformed call, any text.
	Args string
}

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// CallTool is a reply of one tool call.
func CallTool(name, args string) Reply { return Reply{Calls: []Call{{Name: name, Args: args}}} }

// Sign gives the signature that the servers issue for text, and demand back.
func Sign(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// maxPieces keeps a long reply from costing an event for every word.
const maxPieces = 200

// words cuts text into the pieces that it is streamed in. The last has all that is left.
func words(text string) []string {
	if text == "" {
		return nil
	}
	return strings.SplitAfterN(text, " ", maxPieces)
}

// halves cuts arguments in two, so that neither piece is JSON.
func halves(args string) []string {
	runes := []rune(args)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

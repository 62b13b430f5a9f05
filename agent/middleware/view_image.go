package middleware

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
)

// ViewImage brings view_image, and shows the model each picture after the result that loaded
// it, as providers take no image in a result. The pictures are added to requests only, and
// are cleared from the state when the turn ends, so later turns don't pay for them.
func ViewImage(dataDir string) agent.Middleware {
	return agent.Middleware{
		Name:  NameViewImage,
		Tools: []agent.Tool{statetools.ViewImage(dataDir)},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			if viewed := run.State().ViewedImages; len(viewed) > 0 {
				req.Messages = withImages(req.Messages, maps.Clone(viewed))
			}
			return next(ctx, req)
		},
		AfterRun: func(_ context.Context, run *agent.Run) error {
			if len(run.State().ViewedImages) == 0 {
				return nil
			}
			return run.Update(agent.Update{ViewedImages: map[string]agent.ViewedImage{}})
		},
	}
}

// isView reports whether m is a result of view_image that brings a picture.
func isView(m *agent.Message) bool {
	return m.Role == agent.RoleTool && m.Name == "view_image" && len(m.Artifact) > 0
}

func countViews(messages []agent.Message) (n int) {
	for i := range messages {
		if isView(&messages[i]) {
			n++
		}
	}
	return n
}

// withImages places each image once, after the last group of results that loaded it.
func withImages(messages []agent.Message, unplaced map[string]agent.ViewedImage) []agent.Message {
	messages = slices.Clone(messages)
	end := len(messages) // of the group of results that i is in
	for i := end - 1; i >= 0 && len(unplaced) > 0; i-- {
		var path string
		if m := messages[i]; m.Role != agent.RoleTool {
			end = i
		} else if isView(&m) && json.Unmarshal(m.Artifact, &path) == nil {
			if image, ok := unplaced[path]; ok {
				shown := note("", "This is "+path)
				shown.Images = []agent.Image{{URL: "data:" + image.MIMEType + ";base64," + image.Base64}}
				messages = slices.Insert(messages, end, shown)
				delete(unplaced, path)
			}
		}
	}
	return messages
}

package mcpclient

import (
	"context"
	"crypto/rand"
	"fmt"
	"mime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// render writes a result as text, which is all that providers take. What is not text becomes a file.
func (p *Pool) render(ctx context.Context, call agent.Call, result *mcp.CallToolResult) agent.Result {
	var parts, texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts, texts = append(parts, c.Text), append(texts, c.Text)
		case *mcp.ImageContent:
			parts = append(parts, p.save(ctx, call, c.MIMEType, c.Data))
		case *mcp.AudioContent:
			parts = append(parts, p.save(ctx, call, c.MIMEType, c.Data))
		case *mcp.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[Resource %s: %s] %s", c.URI, c.Name, c.Description)))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				parts = append(parts, p.save(ctx, call, r.MIMEType, r.Blob))
			} else if r != nil {
				parts = append(parts, fmt.Sprintf("[Resource %s]\n%s", r.URI, r.Text))
			}
		}
	}
	if structured := structuredText(result.StructuredContent, texts); structured != "" {
		parts = append(parts, structured)
	}
	text := strings.Join(parts, "\n")
	if result.IsError && !strings.HasPrefix(text, "Error") {
		text = "Error: " + text
	}
	return agent.Result{Text: text, IsError: result.IsError}
}

// usualExtensions are for the types that have several, of which the system's first is a rare one.
var usualExtensions = map[string]string{"image/jpeg": ".jpg", "text/plain": ".txt", "text/html": ".html", "audio/mpeg": ".mp3", "audio/wav": ".wav"}

func extension(mimeType string) string {
	mimeType, _, _ = mime.ParseMediaType(mimeType) // one that is malformed has no extension
	if usual, ok := usualExtensions[mimeType]; ok {
		return usual
	}
	if known, _ := mime.ExtensionsByType(mimeType); len(known) > 0 {
		return known[0]
	}
	return ".bin"
}

// save puts data among the thread's outputs, from where it can be viewed or presented, and says so.
func (p *Pool) save(ctx context.Context, call agent.Call, mimeType string, data []byte) string {
	path := fmt.Sprintf("%s/%s-%.8s%s", threadfiles.Outputs, call.Name, strings.ToLower(rand.Text()), extension(mimeType))
	if err := p.options.Files(call.Run.Thread()).WriteFile(ctx, path, data); err != nil {
		return fmt.Sprintf("[%.100s, %d bytes, not saved: %v]", mimeType, len(data), err)
	}
	return fmt.Sprintf("[%.100s, %d bytes, saved as %s]", mimeType, len(data), path)
}

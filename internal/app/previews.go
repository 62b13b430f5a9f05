package app

import (
	"context"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
)

// DocumentText gives the path of the text of a thread's PDF or office file. The text is the one
// that read_file keeps, and counts toward its user's share of the disk.
func (a *App) DocumentText(ctx context.Context, key agent.ThreadKey, path string) (string, error) {
	disk := a.Store.ClaimDisk(key)
	defer disk.Close() // a sweep settles what this can't
	text, err := a.builtins.previews.Text(diskroom.With(ctx, disk.Take), key, path)
	if gone := a.KeepFilesIfListed(ctx, key); gone != nil {
		return "", gone
	}
	return text, err
}

// PDFPage draws a page of a thread's PDF file.
func (a *App) PDFPage(ctx context.Context, key agent.ThreadKey, path string, number int) (tools.Page, error) {
	return a.builtins.previews.Page(ctx, key, path, number)
}

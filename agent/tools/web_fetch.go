package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/vouch"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
)

// fetcher is the host's side of web_fetch. The guest that reaches the network has no files, so
// what it brings is saved here, and a document is read as an upload would be.
type fetcher struct {
	options   Options
	guest     *builtin.Guest
	documents *documents
	maxChars  int
	gate      vouch.Gate
}

func (f fetcher) fetch(ctx context.Context, call agent.Call, in wire.WebFetch) (agent.Result, error) {
	address, ok := vouch.Parse(in.URL)
	if !ok {
		return builtin.Failed(fmt.Errorf("%.200q is not an address that starts with http:// or https://", in.URL)), nil
	}
	admitted, err := f.gate.Admit(ctx, call, in.URL, address)
	if errors.Is(err, agent.ErrSuspended) {
		return agent.Result{}, err
	} else if err != nil {
		return builtin.Failed(err), nil
	}
	var reply wire.Fetched
	err = f.guest.Call(admitted, call.Run.Thread(), "web_fetch", wire.WebFetch{URL: address.URL}, &reply)
	text := string(reply.Body)
	switch {
	case err != nil:
	case reply.Failure != "":
		err = errors.New(reply.Failure)
	case reply.File != nil:
		text, err = f.readDocument(ctx, call, *reply.File, reply.Body)
	}
	if err != nil {
		return builtin.Failed(err), ctx.Err()
	}
	return agent.Result{Text: f.options.saver().Start(ctx, call, text, f.maxChars)}, vouch.Page(call.Run, address, text)
}

// documentTypes give the extension of a document whose name does not tell.
var documentTypes = map[string]string{
	"application/pdf": ".pdf",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document":   ".docx",
	"application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":         ".xlsx",
	"application/vnd.ms-excel.sheet.macroenabled.12":                            ".xlsm",
	"application/vnd.ms-excel.sheet.binary.macroenabled.12":                     ".xlsb",
	"application/vnd.ms-excel":                                                  ".xls",
	"application/vnd.oasis.opendocument.spreadsheet":                            ".ods",
}

func (f fetcher) readDocument(ctx context.Context, call agent.Call, file wire.File, data []byte) (string, error) {
	extension := path.Ext(file.Name)
	if document.Format(extension) == "" || file.Type == "application/pdf" {
		extension = documentTypes[file.Type]
	}
	if document.Format(extension) == "" {
		return "", fmt.Errorf("the address has a file of the type %.80s, not a page, text or a document that can be read", file.Type)
	}
	if f.options.DataDir == "" {
		return "", errors.New("the address has a document, and this agent has no folder to read it in")
	}
	saved, err := f.options.saver().Write(ctx, call, extension, data)
	if err != nil {
		return "", fmt.Errorf("the document could not be saved: %w", err)
	}
	thread := call.Run.Thread()
	if err := f.documents.prepare(ctx, thread, saved); err != nil {
		return "", err
	}
	converted, _, err := f.options.files().Of(thread.UserID, thread.ThreadID).Open(document.TextOf(saved))
	if err != nil {
		return "", err
	}
	defer converted.Close()
	text, err := io.ReadAll(converted)
	if err != nil {
		return "", fmt.Errorf("the text of %s could not be read", saved) // err names the host's path
	}
	return fmt.Sprintf("[This is the text of a document, which is saved as %s]\n\n%s", saved, text), nil
}

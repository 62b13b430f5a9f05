package hostfuncs

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const kindInstall = "install"

// Session is the state of one call. It is not safe for concurrent use.
type Session struct {
	host    *Host
	call    Call
	log     logBudget
	http    internalapi.HTTPUse // The requests of a batch share it.
	storage *storage            // nil until first used
	files   *files              // likewise

	data, tmp   *blockfs.FS // likewise
	dataFailure error       // why what the call saw of /data can't be trusted
	full        error       // set once a write is refused for the quota

	refusal   string   // what the handler would have its caller told, if it fails
	presented []string // the paths of the files that it presents
	runs      int      // how many it starts
}

// Begin starts the session of a call. The caller must close it.
func (h *Host) Begin(call Call) *Session {
	return &Session{host: h, call: call}
}

// BeginInstall starts the session of a plugin's start-up and install, in which
// only the log works. The caller must close it.
func BeginInstall(logger *slog.Logger) *Session {
	h := &Host{logger: cmp.Or(logger, slog.Default())}
	return h.Begin(Call{Kind: kindInstall})
}

// BeginInstall starts the session of a start-up that runs on behalf of this call. It can do
// no more than any other start-up, and holds nothing that needs closing.
func (s *Session) BeginInstall() *Session {
	return s.host.Begin(Call{Kind: kindInstall, RequestID: s.call.RequestID})
}

// reserve counts bytes that the host holds for a call toward the server's memory budget.
func reserve(ctx context.Context, n int64) error {
	if err := internalapi.AccountOf(ctx).Reserve(ctx, n); err != nil {
		return errorf(statusLimit, "the server has no memory for this now")
	}
	return nil
}

// Close ends the call: it drops uncommitted writes, unlocks storage and closes files.
func (s *Session) Close() {
	if s.storage != nil {
		s.storage.tx.Release()
		s.storage = nil
	}
	if s.files != nil {
		s.files.budget.Close()
	}
}

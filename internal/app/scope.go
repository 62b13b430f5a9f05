package app

import (
	"fmt"
	"regexp"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/memory"
	"github.com/deerflow-wasm/deerflow/internal/prompt"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
)

var errNoUser = fmt.Errorf("%w: the user ID is empty", agent.ErrInvalidInput)

var threadID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// checkKey holds embedded callers to the IDs that the HTTP API can name.
func checkKey(key agent.ThreadKey) error {
	if key.UserID == "" {
		return errNoUser
	}
	if !threadID.MatchString(key.ThreadID) {
		return fmt.Errorf(`%w: a thread ID is 1 to 64 letters, digits, "_" or "-", not %.80q`, agent.ErrInvalidInput, key.ThreadID)
	}
	return nil
}

// Files returns a thread's files.
func (a *App) Files(key agent.ThreadKey) (threadfiles.Thread, error) {
	return threadfiles.Of(a.options.DataDir, key.UserID, key.ThreadID), checkKey(key)
}

// UploadLimits bound one batch of uploads.
func (a *App) UploadLimits() threadfiles.Limits {
	u := a.Config.Uploads
	return threadfiles.Limits{
		MaxFiles: int(u.MaxFiles), MaxFileSize: int64(u.MaxFileSize), MaxTotalSize: int64(u.MaxTotalSize), Quota: int64(a.Config.Sandbox.FileQuota),
	}
}

// MemoryKey names a user's memory with an agent, which must exist.
func (a *App) MemoryKey(userID, agentName string) (memory.Key, error) {
	if userID == "" {
		return memory.Key{}, errNoUser
	}
	named, err := prompt.LoadAgent(a.agentsDir, agentName)
	return memory.Key{UserID: userID, Agent: named.Name}, NotExist(err, prompt.ErrNoAgent)
}

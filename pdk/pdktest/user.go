//go:build !wasip1

package pdktest

import (
	"context"
	"encoding/json"
	"path"
	"slices"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
)

func (c Caller) records() hostfuncs.Records { return c.host.funcs.Records(c.UserID) }

// SetSetting changes one of the user's own settings, as on the plugin's card. nil restores the operator's value.
func (c Caller) SetSetting(key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.records().ChangeSettings(context.Background(), map[string]json.RawMessage{key: text})
}

// SetSecret gives one of the user's own secrets, or removes it if value is "". For OAuth, give the access token.
func (c Caller) SetSecret(name, value string) error {
	return c.host.server.SetSecret(c.host.plugin, c.UserID, name, value)
}

// AddThread gives the user a conversation, with the files that were presented in it, by names such as
// "outputs/report.md". A message with no ID gets its number, from 1, and times that are not set are now.
func (c Caller) AddThread(thread pdk.Thread, outputs map[string]string) {
	files := map[string][]byte{}
	for name, content := range outputs {
		if !path.IsAbs(name) {
			name = "/mnt/user-data/" + name
		}
		files[name] = []byte(content)
	}
	c.host.server.AddThread(c.UserID, convert[hostfuncs.Thread](thread), files)
}

// StartedRun is a run that the plugin has started. No agent takes it: it adds its prompt to the conversation, and succeeds.
type StartedRun struct {
	pdk.RunRequest
	ID string
}

// Runs lists those of the user that [Host.Wait] has started.
func (c Caller) Runs() (runs []StartedRun) {
	for _, r := range c.host.server.Runs() {
		if r.User == c.UserID {
			runs = append(runs, StartedRun{pdk.RunRequest{Prompt: r.Prompt, ThreadID: r.ThreadID, Title: r.Title, NewThread: r.NewThread, Agent: r.Agent}, r.ID})
		}
	}
	return runs
}

// Presented lists the files that tools have presented in the caller's conversation, by their whole paths.
func (c Caller) Presented() []string {
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	return slices.Clone(c.host.presented[[2]string{c.UserID, c.ThreadID}])
}

func (h *Host) present(call hostfuncs.Call, paths []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	thread := [2]string{call.Principal.UserID, call.ThreadID}
	h.presented[thread] = append(h.presented[thread], paths...)
}

// askModel lets a test's error be told to the plugin, as a provider's failure is.
func (h *Host) askModel(request hostfuncs.ModelRequest) (string, error) {
	if h.options.Model == nil {
		return "", hostfuncs.Errorf(hostfuncs.ErrFailed, "pdktest.Options.Model is not set")
	}
	text, err := h.options.Model(convert[pdk.ModelRequest](request))
	if err != nil {
		return "", hostfuncs.Errorf(hostfuncs.ErrFailed, "%v", err)
	}
	return text, nil
}

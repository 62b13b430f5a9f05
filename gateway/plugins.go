package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// viewerHeader is the account for which a page loaded the plugin.
const viewerHeader = "X-Deerflow-Plugin-Viewer"

// bom may start a payload that was posted from a file. Other bytes reach the plugin as they came.
const bom = "\ufeff"

const scriptType = "text/javascript; charset=utf-8"

var errNoAsset = refuse(http.StatusNotFound, "Plugin asset unavailable; reload the page.").as("plugin_changed")

// pluginView has DeerFlow's keys, and then ours.
type pluginView struct {
	Namespace      string            `json:"namespace"`
	Title          string            `json:"title"`
	Description    string            `json:"description"`
	ViewerID       string            `json:"viewer_id"`
	Module         *string           `json:"module"`
	Entry          *string           `json:"entry"`
	Transport      *bundle.Transport `json:"transport"`
	Settings       map[string]any    `json:"settings"`
	BackendActions []string          `json:"backend_actions"`

	Version string `json:"version"`
	// Permissions are those both asked for and granted.
	Permissions hostfuncs.Permissions `json:"permissions"`
	// Tools has the declared name of each tool, by the name that the model sees.
	Tools map[string]string `json:"tools"`
	// Frame is nil if there is no browser code, or it is trusted.
	Frame *frameView `json:"frame"`
}

func (s *Server) listPlugins(c *call) error {
	key, err := s.app.Store.Secret(c.ctx, frameKeyName)
	if err != nil {
		return err
	}
	views := each(s.app.Registry.Plugins(), func(p *runtime.Plugin) pluginView {
		declared := p.Contribution()
		view := pluginView{
			Namespace: declared.Namespace, Title: declared.Title, Description: declared.Description, ViewerID: c.user.ID,
			Settings: declared.PublicSettings(), BackendActions: each(declared.HandlersOf(bundle.Action), func(a bundle.Handler) string { return a.Name }),
			Version: declared.Version, Permissions: p.Allowed(), Tools: map[string]string{},
		}
		for _, tool := range declared.HandlersOf(bundle.Tool) {
			view.Tools[tool.ModelName] = tool.Name
		}
		own, failure := p.Records(c.user.ID).Settings(c.ctx)
		err = cmp.Or(err, failure)
		for key := range view.Settings {
			view.Settings[key] = own[key]
		}
		if f := declared.Frontend; f != nil {
			entry := "/api/plugins/" + declared.Namespace + "/assets/" + f.Revision + "/" + f.Entry
			if f.Transport == bundle.Inline {
				entry = "/api/plugins/modules/" + f.Module + "/" + f.Revision + ".mjs"
			}
			view.Module, view.Entry, view.Transport = &f.Module, &entry, &f.Transport
			if !p.TrustedUI() {
				view.Frame = frameFor(key, declared, time.Now().Add(s.app.Accounts.SessionLifetime()))
			}
		}
		return view
	})
	if err != nil {
		return err
	}
	return c.ok(views)
}

func (s *Server) pluginModule(c *call) error {
	for _, p := range s.app.Registry.Plugins() {
		f := p.Contribution().Frontend
		if f != nil && f.Transport == bundle.Inline && f.Module == c.param("module") && f.Revision+".mjs" == c.param("file") {
			c.send(http.StatusOK, scriptType, f.Code)
			return nil
		}
	}
	return refuse(http.StatusNotFound, "Plugin module unavailable; reload the page.").as("plugin_changed")
}

// pluginAsset looks the path up among the manifest's, and never touches the disk.
func (s *Server) pluginAsset(c *call) error {
	if p, ok := s.app.Registry.Plugin(c.param("namespace")); ok {
		if f := p.Contribution().Frontend; f != nil && f.Revision == c.param("revision") {
			if asset, ok := f.Files[c.param("path")]; ok {
				c.Writer.Header().Add("Vary", "Cookie, Authorization") // to CORS's Origin
				return sendAsset(c, asset)
			}
		}
	}
	return errNoAsset
}

// sendAsset is for a path that changes whenever the asset does.
func sendAsset(c *call, asset bundle.Asset) error {
	c.setHeader("Cache-Control", "private, max-age=31536000, immutable")
	c.setHeader("Content-Security-Policy", "sandbox")
	c.send(http.StatusOK, asset.MediaType, asset.Data)
	return nil
}

// pluginInput is the body of a call to an action or a tool.
func pluginInput(c *call) ([]byte, error) {
	if viewer := c.Request.Header[viewerHeader]; viewer != nil && viewer[0] != c.user.ID {
		return nil, refuse(http.StatusConflict, "Account changed; reload this plugin view.").as("account_changed")
	}
	// A little too much is enough for Call to refuse, after the checks that come first.
	input, err := io.ReadAll(io.LimitReader(c.Request.Body, runtime.MaxInputBytes+int64(len(bom))+1))
	if err != nil {
		return nil, unreadable(err)
	}
	return bytes.TrimPrefix(input, []byte(bom)), nil
}

func (s *Server) pluginAction(c *call) error {
	input, err := pluginInput(c)
	if err != nil {
		return err
	}
	result, err := s.app.Registry.Call(c.ctx, runtime.Call{
		Kind: bundle.Action, Namespace: c.param("namespace"), Name: c.param("name"), Input: input, Principal: c.principal(),
	})
	if err != nil {
		return pluginError(c, "action", err)
	}
	c.send(http.StatusOK, "application/json", result)
	return nil
}

// pluginErrors are all that a caller learns of a failure. Call has logged the cause.
var pluginErrors = []struct {
	err     error
	status  int
	code    string
	message string
}{
	{runtime.ErrNoPlugin, http.StatusNotFound, "plugin_missing", "Plugin is not installed."},
	{runtime.ErrNoHandler, http.StatusNotFound, "plugin_missing", "Plugin KIND is not installed."},
	{runtime.ErrDisabled, http.StatusForbidden, "plugin_disabled", "Plugin disabled by administrator."},
	{runtime.ErrInputTooLarge, http.StatusRequestEntityTooLarge, "too_large", "Plugin KIND input exceeds 256 KiB."},
	{runtime.ErrNotObject, http.StatusUnprocessableEntity, "plugin_input_invalid", "Plugin KIND requires a JSON object."},
	{runtime.ErrOverloaded, http.StatusServiceUnavailable, "plugin_busy", "Plugin is busy; try again shortly."},
	{runtime.ErrUnavailable, http.StatusServiceUnavailable, "storage_unavailable", unavailable},
	{runtime.ErrOutcomeUnknown, http.StatusServiceUnavailable, "outcome_unknown", outcomeUnknown},
	{runtime.ErrStorageFull, http.StatusInsufficientStorage, "plugin_storage_full", "Your storage in this plugin is full. Delete something in it, or ask an administrator for more."},
	{runtime.ErrInvalidInput, http.StatusUnprocessableEntity, "plugin_input_invalid", "Invalid plugin KIND input."},
	{runtime.ErrTimeout, http.StatusGatewayTimeout, "plugin_timeout", "Plugin KIND timed out."},
}

// pluginError is for a call of either kind: "action" or "tool".
func pluginError(c *call, kind string, err error) error {
	if errors.Is(err, runtime.ErrNoRoom) {
		return err
	}
	if own, ok := errors.AsType[*runtime.Refusal](err); ok { // It has no code, so the workspace shows it as it is.
		return invalid("%s", own.Text)
	}
	if errors.Is(err, runtime.ErrNotGranted) {
		return refuse(http.StatusForbidden, "The administrator has not granted the plugin what this needs.").as("plugin_not_granted")
	}
	for _, known := range pluginErrors {
		if errors.Is(err, known.err) {
			return refuse(known.status, "%s", strings.Replace(known.message, "KIND", kind, 1)).as(known.code)
		}
	}
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	return refuse(http.StatusBadGateway, "Plugin %s failed.", kind).as("plugin_failed")
}

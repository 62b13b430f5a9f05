package gateway

import (
	"context"
	"net/http"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/app"
)

// stateView is how one of the configured plugins stands on this gateway.
type stateView struct {
	Name string `json:"name"`
	// Namespace is that of the version that serves, if one does.
	Namespace string `json:"namespace,omitempty"`
	// Off means that its record has enabled: false, and Failed that its latest version did not load.
	Off    bool `json:"off"`
	Failed bool `json:"failed"`
	// Failure is why, and Lacks the YAML that would grant the rest of what it asks for. Only an administrator gets them.
	Failure string `json:"failure,omitempty"`
	Lacks   string `json:"lacks,omitempty"`
}

// pluginStates shows other users only the failures, since they would miss those plugins, and by no path of the server's.
func (s *Server) pluginStates(c *call) error {
	views := []stateView{}
	for _, state := range s.app.PluginStates() {
		view := stateView{Name: state.Name, Namespace: state.Namespace, Failed: state.Failure != "", Failure: state.Failure}
		if p, serves := s.app.Registry.Plugin(state.Namespace); serves {
			view.Lacks = p.Grant().Missing(p.Contribution().Permissions)
		}
		if c.user.Admin {
			views = append(views, view)
		} else if view.Failed && view.Namespace == "" {
			views = append(views, stateView{Name: filepath.Base(state.Name), Failed: true})
		}
	}
	if c.user.Admin {
		views = append(views, each(s.app.PluginsSwitchedOff(), func(name string) stateView { return stateView{Name: name, Off: true} })...)
	}
	return c.ok(object{"plugins": views})
}

// reloadPlugins is `deerflow reload`. It goes on if the caller leaves, so that the gateways stay alike.
func (s *Server) reloadPlugins(c *call) error {
	s.audit(c, "reload", "an administrator asked for a reload")
	reply, err := app.PluginAdmin{Store: s.app.Store, App: s.app}.Do(context.WithoutCancel(c.ctx), app.PluginRequest{Task: app.TaskReload})
	if err != nil {
		return err
	}
	for _, server := range reply.Servers {
		if server.Failure != "" {
			return refuse(http.StatusConflict, "The reload changed nothing on %s: %s", server.Server, server.Failure).
				as("reload_failed", "server", server.Server, "cause", server.Failure)
		}
	}
	return s.pluginStates(c)
}

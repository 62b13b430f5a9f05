// Package gateway is deerflow's HTTP API: sign-in, plugins, the LangGraph routes
// for threads and runs, and DeerFlow's own routes. openapi.yaml describes them.
//
// Every thread, run, file and memory is looked up under the caller's user ID, so
// another user's is simply not found.
//
// What is promised is the HTTP API: each route of openapi.yaml that is not marked
// x-internal. These Go names are not, and may change in any release.
package gateway

import (
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/auth/sso"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
)

// Server is the API of an App, as an http.Handler. Its runs are the App's, and end with it.
type Server struct {
	app       *app.App
	router    *chi.Mux
	routes    []route
	started   time.Time
	heartbeat time.Duration
	pace      edge.Pace
	sso       *sso.Provider // or nil
	origins   http.CrossOriginProtection
	bodies    *fair.Pool // bytes of memory, for large requests and replies
}

// New returns the server of an App that keeps its threads in its store.
func New(a *app.App) (*Server, error) {
	s := &Server{app: a, router: chi.NewMux(), started: time.Now().UTC(), heartbeat: 15 * time.Second, pace: edge.DefaultPace}
	s.bodies = newBodyBudget(int64(a.Config.Server.BodyBudget))
	a.Store.LimitDisk(int64(a.Config.Server.MaxDiskPerUser))
	if options := a.Config.SSO; options != nil {
		s.sso = sso.New(*options, s.edge().URL.String()+ssoPath+"/callback")
	}
	if err := s.trustOrigins(); err != nil {
		return nil, err
	}
	s.addRoutes()
	s.refuseOtherRoutes()
	return s, nil
}

// edge says how the server is reached.
func (s *Server) edge() *edge.Rules { return &s.app.Config.Server.Edge }

package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/gateway"
	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

// stopGrace is for the requests that are left once the runs have ended. It lets a
// plugin call with the default timeout finish.
const stopGrace = 35 * time.Second

// serve answers on the listener and on the control channel until ctx ends, then
// lets the runs and requests under way finish.
func serve(ctx context.Context, console io.Writer, logger *slog.Logger, a *app.App, listener net.Listener, dataDir string) error {
	api, err := gateway.New(a)
	if err != nil {
		return err
	}
	if len(a.Config.Models) == 0 {
		logger.Warn("chat is off", "reason", app.ErrNoModel)
	}
	a.KeepMCPConnected()
	setupPath, err := a.Accounts.SetupPath(ctx)
	if err != nil {
		return err
	}
	var secure *tls.Config
	if files := a.Config.Server.TLS; files.CertFile != "" {
		if secure, err = edge.TLS(files.CertFile, files.KeyFile, logger); err != nil {
			return err
		}
	}
	channel, err := control.Listen(dataDir)
	if err != nil {
		return fmt.Errorf("opening the control channel: %w", err)
	}
	defer channel.Close()
	commands := http.NewServeMux()
	backupRoutes(commands, a.Store, logger)
	accountRoutes(commands, a.Accounts)
	chatRoutes(commands, a)
	pluginRoutes(commands, a)

	all := servers{logger: logger, failed: make(chan error, 3)}
	if address := a.Config.Observability.MetricsListen; address != "" {
		scraped, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("observability.metrics_listen: %w", err)
		}
		logger.Info("serving metrics, to anyone who can reach them", "listen", scraped.Addr().String())
		all.start(scraped, a.Observer.Metrics(), nil)
	}
	all.start(listener, api, secure)
	all.start(channel, commands, nil)
	announce(console, logger, a.Config.Server, listener.Addr().(*net.TCPAddr), setupPath)

	select {
	case err = <-all.failed:
	case <-ctx.Done():
		logger.Info("stopping once the work under way is done; a second signal ends it now")
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Duration(a.Config.Server.DrainTimeout))
	defer cancel()
	a.Runs.Drain(drain)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	a.Interrupt(grace)
	all.stop(grace)
	return err
}

// servers stop together.
type servers struct {
	logger  *slog.Logger
	failed  chan error // has room for each
	running []*http.Server
}

// start leaves the pace of bodies and replies to the gateway.
func (s *servers) start(l net.Listener, handler http.Handler, secure *tls.Config) {
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         secure,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	s.running = append(s.running, server)
	go func() {
		if secure != nil {
			s.failed <- server.ServeTLS(l, "", "")
		} else {
			s.failed <- server.Serve(l)
		}
	}()
}

func (s *servers) stop(ctx context.Context) {
	for _, server := range s.running {
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}
}

// announce says where the server is. The link is for the person at the terminal,
// so it is not a log record.
func announce(console io.Writer, logger *slog.Logger, settings config.Server, address *net.TCPAddr, setupPath string) {
	local := url.URL{Scheme: "http", Host: address.String()}
	if address.IP.IsUnspecified() {
		local.Host = "127.0.0.1:" + strconv.Itoa(address.Port)
	}
	if settings.TLS.CertFile != "" {
		local.Scheme = "https"
	}
	public := cmp.Or(settings.Edge.URL, &local)
	if !address.IP.IsLoopback() && local.Scheme == "http" && public.Scheme == "http" {
		logger.Warn("other machines can reach this server, over plain HTTP; set server.tls, or put it behind a proxy that adds TLS", "listen", address)
	}
	text := "deerflow is serving on " + local.String() + "\n"
	if public.String() != local.String() {
		text += "Its public address is " + public.String() + "\n"
	}
	if setupPath != "" {
		text += "Create the first administrator with this link, which works once:\n  " + public.String() + setupPath + "\n"
	}
	_, _ = io.WriteString(console, text)
}

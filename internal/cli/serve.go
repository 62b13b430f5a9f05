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
	"sync"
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
	accountRoutes(commands, a.Accounts, cmp.Or(a.Config.Server.Edge.URL, localURL(a.Config.Server, listener.Addr().(*net.TCPAddr))).String())
	chatRoutes(commands, a)
	pluginRoutes(commands, a)

	all := servers{logger: logger, failed: make(chan error, 4)}
	if address := a.Config.Observability.MetricsListen; address != "" {
		scraped, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("observability.metrics_listen: %w", err)
		}
		logger.Info("serving metrics, to anyone who can reach them", "listen", scraped.Addr().String())
		all.start(scraped, a.Observer.Metrics(), nil)
	}
	a.SetAddress(localURL(a.Config.Server, listener.Addr().(*net.TCPAddr)).String())
	api.StartJobs()
	second, held := holdLocalhost(listener.Addr().(*net.TCPAddr))
	a.Config.Server.Edge.HoldsLocalhost = held
	if second != nil {
		all.start(second, api, secure)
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
	var draining sync.WaitGroup
	draining.Go(func() { a.StopJobs(drain) })
	a.Runs.Drain(drain)
	draining.Wait()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	a.Interrupt(grace)
	all.stop(grace)
	return err
}

// holdLocalhost gives a server on 127.0.0.1 its port on ::1 too, which browsers try first for localhost.
// It reports whether the name is then the server's alone. On a machine with no ::1 it is, with no second listener.
func holdLocalhost(address *net.TCPAddr) (second net.Listener, held bool) {
	if !address.IP.Equal(net.IPv4(127, 0, 0, 1)) {
		return nil, false
	}
	if second, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv6loopback, Port: address.Port}); err == nil {
		return second, true
	}
	trial, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv6loopback})
	if err == nil {
		trial.Close()
	}
	return nil, err != nil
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
	l = edge.DefaultPace.Linger(l)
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

// localURL is where this machine reaches the server.
func localURL(settings config.Server, address *net.TCPAddr) *url.URL {
	local := &url.URL{Scheme: "http", Host: address.String()}
	if address.IP.IsUnspecified() {
		local.Host = "127.0.0.1:" + strconv.Itoa(address.Port)
	}
	if settings.TLS.CertFile != "" {
		local.Scheme = "https"
	}
	return local
}

// announce says where the server is. The link is for the person at the terminal,
// so it is not a log record.
func announce(console io.Writer, logger *slog.Logger, settings config.Server, address *net.TCPAddr, setupPath string) {
	local := localURL(settings, address)
	public := cmp.Or(settings.Edge.URL, local)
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

package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/control"
)

// stopGrace lets a plugin call with the default timeout finish.
const stopGrace = 35 * time.Second

// serve answers on the listener and on the control channel until ctx ends, then
// lets the requests under way finish.
func serve(ctx context.Context, console io.Writer, logger *slog.Logger, a *app.App, listener net.Listener, dataDir string) error {
	gateway, err := a.Handler()
	if err != nil {
		return err
	}
	setupPath, err := a.Accounts.SetupPath(ctx)
	if err != nil {
		return err
	}
	channel, err := control.Listen(dataDir)
	if err != nil {
		return fmt.Errorf("opening the control channel: %w", err)
	}
	commands := http.NewServeMux()
	accountRoutes(commands, a.Accounts)
	chatRoutes(commands, a)

	failed := make(chan error, 2)
	start := func(l net.Listener, handler http.Handler) *http.Server {
		server := &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: 10 * time.Second,
			IdleTimeout:       2 * time.Minute,
			MaxHeaderBytes:    64 << 10,
			ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		}
		go func() { failed <- server.Serve(l) }()
		return server
	}
	servers := []*http.Server{start(listener, gateway), start(channel, commands)}
	announce(console, logger, listener.Addr().(*net.TCPAddr), setupPath)

	select {
	case err = <-failed:
	case <-ctx.Done():
		logger.Info("stopping; a second signal ends requests under way")
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	a.Drain(grace)
	for _, server := range servers {
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	}
	return err
}

// announce says where the server is. The link is for the person at the terminal,
// so it is not a log record.
func announce(console io.Writer, logger *slog.Logger, address *net.TCPAddr, setupPath string) {
	url := "http://" + address.String()
	if address.IP.IsUnspecified() {
		url = "http://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	if !address.IP.IsLoopback() {
		logger.Warn("other machines can reach this server, over plain HTTP; put it behind a proxy that adds TLS", "listen", address)
	}
	text := "deerflow is serving on " + url + "\n"
	if setupPath != "" {
		text += "Create the first administrator with this link, which works once:\n  " + url + setupPath + "\n"
	}
	_, _ = io.WriteString(console, text)
}

//go:build linux

// Package clustertest puts gateways behind a real nginx, for tests. Its own tests,
// under the build tag "cluster", run the real program and break things under it.
package clustertest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
)

// GatewayHeader names, in each response, the gateways that the proxy tried.
const GatewayHeader = "X-Test-Gateway"

// nginxConf is that of docs/cluster.md, with two headers for tests to read. With
// max_fails=0 a gateway is given its turn again as soon as it is back.
const nginxConf = `
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  upstream deerflow { server %s max_fails=0; }
  server {
    listen %s;
    client_max_body_size 0;
    location / {
      proxy_pass http://deerflow;
      proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Host $http_host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_read_timeout 1h;
      proxy_pass_header X-Accel-Buffering;
      add_header ` + GatewayHeader + ` $upstream_addr always;
    }
  }
}`

// Proxy starts an nginx, with its files in dir, that gives each request to the next
// of the gateways, which are HOST:PORT.
func Proxy(dir string, gateways []string) (url string, stop func(), err error) {
	address, err := pgtest.FreeAddress()
	if err != nil {
		return "", nil, err
	}
	conf := fmt.Appendf(nil, nginxConf, strings.Join(gateways, " max_fails=0; server "), address)
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), conf, 0o600); err != nil {
		return "", nil, err
	}
	nginx := exec.Command("/usr/sbin/nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log")
	nginx.SysProcAttr = Tied()
	if err := nginx.Start(); err != nil {
		return "", nil, fmt.Errorf("this test needs Debian's package nginx: %w", err)
	}
	stop = func() { _, _ = nginx.Process.Kill(), nginx.Wait() }
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return "http://" + address, stop, conn.Close()
		}
	}
	stop()
	log, _ := os.ReadFile(filepath.Join(dir, "error.log"))
	return "", nil, errors.New("nginx did not start: " + string(log))
}

// Tied makes a child end with this process, even if a test's time limit ends that.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

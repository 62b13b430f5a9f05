//go:build cluster

package clustertest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// serveVariable makes this test binary take the place of `deerflow run`. Its value is
// the address of the PostgreSQL in which to make a database.
const serveVariable = "CLUSTERTEST_POSTGRES"

var browserTests = flag.String("browser", "@main", "which browser tests to run, as for playwright's --grep")

func TestTheBrowserTestsPassOnThreeGateways(t *testing.T) {
	playwright := exec.Command("npx", "playwright", "test", "--grep", *browserTests)
	playwright.Dir, playwright.SysProcAttr = filepath.Join(guesttest.Root(), "gateway", "web"), Tied()
	playwright.Env = append(os.Environ(), "DEERFLOW_BINARY="+binary(), "DEERFLOW_SERVE="+must(os.Executable()),
		serveVariable+"="+pgtest.New(t).AdminURL())
	out, err := playwright.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}
}

// serveForBrowser is `deerflow run` with args, as three gateways behind nginx.
func serveForBrowser(args []string) error {
	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var settings map[string]any
	must(0, json.Unmarshal(must(os.ReadFile("config.yaml")), &settings))
	settings["database"] = map[string]string{"url": must(pgtest.CreateDatabase(os.Getenv(serveVariable)))}
	must(0, os.WriteFile("config.yaml", must(json.MarshalIndent(settings, "", " ")), 0o600))

	addresses := []string{must(pgtest.FreeAddress()), must(pgtest.FreeAddress()), must(pgtest.FreeAddress())}
	must(0, os.Mkdir("nginx", 0o700))
	url, stopProxy, err := Proxy(must(filepath.Abs("nginx")), addresses)
	if err != nil {
		return err
	}
	defer stopProxy()
	var announcement string
	for _, address := range addresses { // one by one, so that the first compiles the plugins for all
		gateway := exec.Command(binary(), append(append([]string{"run"}, args...), "--listen", address)...)
		gateway.SysProcAttr = Tied()
		log := bufio.NewReader(must(gateway.StderrPipe()))
		must(0, gateway.Start())
		defer func() { _, _ = gateway.Process.Kill(), gateway.Wait() }()
		if announcement, err = relayUntilServing(log); err != nil {
			return err
		}
		announcement = strings.ReplaceAll(announcement, "http://"+address, url)
		go log.WriteTo(os.Stderr) //nolint:errcheck // it ends with the gateway
	}
	fmt.Fprint(os.Stderr, announcement)
	<-stopped.Done()
	return nil
}

// relayUntilServing returns the gateway's announcement, which it writes in one piece.
func relayUntilServing(log *bufio.Reader) (string, error) {
	for {
		line, err := log.ReadString('\n')
		if err != nil {
			return "", errors.New("a gateway ended: " + line)
		}
		if strings.HasPrefix(line, "deerflow is serving on") {
			rest := must(log.Peek(log.Buffered()))
			return line + string(rest[:must(log.Discard(len(rest)))]), nil
		}
		fmt.Fprint(os.Stderr, line)
	}
}

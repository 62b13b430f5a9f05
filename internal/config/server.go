package config

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Server says how the gateway is reached, and what one user may take of it.
type Server struct {
	Edge edge.Rules
	// TLS has absolute paths, both or neither.
	TLS struct {
		CertFile string `yaml:"cert_file"`
		KeyFile  string `yaml:"key_file"`
	} `yaml:"tls"`
	DrainTimeout   yamlfile.Duration `yaml:"drain_timeout"`
	MaxRunsPerUser yamlfile.Count    `yaml:"max_runs_per_user"`
	MaxDiskPerUser yamlfile.Size     `yaml:"max_disk_per_user"`
	BodyBudget     yamlfile.Size     `yaml:"body_budget"`
}

func (l *loader) server(section *yamlfile.Node) error {
	l.Server = Server{DrainTimeout: yamlfile.Duration(30 * time.Second), MaxRunsPerUser: 16, MaxDiskPerUser: 10 << 30, BodyBudget: 1 << 30}
	var reached struct {
		URL     siteURL    `yaml:"url"`
		Hosts   []hostName `yaml:"allowed_hosts"`
		Frames  hostName   `yaml:"frame_host"`
		Proxies []network  `yaml:"trusted_proxies"`
		Origins []siteURL  `yaml:"cors_origins"`
	}
	// A misspelt tls would serve passwords in the clear.
	if err := cmp.Or(l.env.Bind(section, &l.Server), l.env.Bind(section, &reached), section.RefuseUnknown()); err != nil {
		return err
	}
	rules, tls := &l.Server.Edge, &l.Server.TLS
	rules.URL = reached.URL.url
	if first := strings.Split(rules.Prefix()+"/", "/")[1]; slices.Contains(routeWords, first) {
		return section.Get("url").Errorf("the path can't start with /%s, which is one of the server's own; use one such as /deerflow", first)
	}
	for _, host := range reached.Hosts {
		rules.Hosts = append(rules.Hosts, string(host))
	}
	if reached.Frames != "" {
		if rules.URL == nil {
			return section.Get("frame_host").Errorf("give url too, since frames have its scheme and port")
		}
		rules.FrameHost = string(reached.Frames)
		rules.Hosts = append(rules.Hosts, rules.FrameHost)
	}
	for _, proxy := range reached.Proxies {
		rules.Proxies = append(rules.Proxies, netip.Prefix(proxy))
	}
	for i, origin := range reached.Origins {
		if origin.url == nil || origin.url.Path != "" {
			return section.Get("cors_origins").Items()[i].Errorf("expected an origin with no path, such as https://app.example.com")
		}
		rules.Origins = append(rules.Origins, origin.url.String())
	}
	if (tls.CertFile == "") != (tls.KeyFile == "") {
		return section.Get("tls").Errorf("give both cert_file and key_file")
	}
	tls.CertFile, tls.KeyFile = l.file(tls.CertFile), l.file(tls.KeyFile)
	return nil
}

// file resolves a path, unless it is empty.
func (l *loader) file(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Dir, path)
}

// routeWords begin the gateway's paths. A prefix like one could not be told from it.
var routeWords = []string{"api", "health", "login", "mcp", "metrics", "ready", "setup", "static", "workspace"}

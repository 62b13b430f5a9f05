package config

import (
	"cmp"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/observe"
)

// Observability says where logs, metrics and traces go.
type Observability struct {
	LogLevel      slog.Level
	LogFormat     string         `yaml:"log_format"`
	AuditFile     string         `yaml:"audit_file"`
	MetricsListen string         `yaml:"metrics_listen"`
	Traces        observe.Traces `yaml:"traces"`
}

func (l *loader) observability(section *yamlfile.Node) error {
	o := &l.Observability
	o.Traces.SampleRatio = 1
	if err := cmp.Or(l.env.Bind(section, o), section.RefuseUnknown()); err != nil {
		return err
	}
	o.AuditFile = l.file(o.AuditFile)
	_, _, badAddress := net.SplitHostPort(o.MetricsListen)
	switch {
	case !slices.Contains([]string{"", "text", "json"}, o.LogFormat):
		return section.Get("log_format").Errorf("expected text or json")
	case o.MetricsListen != "" && badAddress != nil:
		return section.Get("metrics_listen").Errorf("expected HOST:PORT, such as 127.0.0.1:9464")
	case o.Traces.SampleRatio < 0 || o.Traces.SampleRatio > 1:
		return section.Get("traces").Get("sample_ratio").Errorf("expected a number from 0 to 1")
	}
	return l.env.Bind(section.Get("traces").Get("endpoint"), new(siteURL))
}

func (l *loader) logLevel(n *yamlfile.Node) error {
	name := "info"
	if err := l.env.Bind(n, &name); err != nil {
		return err
	}
	name = strings.NewReplacer("warning", "warn", "critical", "error").Replace(strings.ToLower(name)) // Python's words
	if l.Observability.LogLevel.UnmarshalText([]byte(name)) != nil {
		return n.Errorf("expected debug, info, warning or error")
	}
	return nil
}

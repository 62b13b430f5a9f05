package config

import (
	"cmp"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/observe"
)

// Observability says where logs, metrics and traces go.
type Observability struct {
	LogLevel      slog.Level
	LogFormat     string         `yaml:"log_format"`
	AuditFile     string         `yaml:"audit_file"`
	MetricsListen string         `yaml:"metrics_listen"`
	Traces        observe.Traces `yaml:"traces"`
}

func (l *loader) observability(section *node) error {
	o := &l.Observability
	o.Traces.SampleRatio = 1
	if err := cmp.Or(l.env.bind(section, o), refuseUnknown(section)); err != nil {
		return err
	}
	o.AuditFile = l.file(o.AuditFile)
	_, _, badAddress := net.SplitHostPort(o.MetricsListen)
	switch {
	case !slices.Contains([]string{"", "text", "json"}, o.LogFormat):
		return section.get("log_format").errorf("expected text or json")
	case o.MetricsListen != "" && badAddress != nil:
		return section.get("metrics_listen").errorf("expected HOST:PORT, such as 127.0.0.1:9464")
	case o.Traces.SampleRatio < 0 || o.Traces.SampleRatio > 1:
		return section.get("traces").get("sample_ratio").errorf("expected a number from 0 to 1")
	}
	return l.env.bind(section.get("traces").get("endpoint"), new(siteURL))
}

func (l *loader) logLevel(n *node) error {
	name := "info"
	if err := l.env.bind(n, &name); err != nil {
		return err
	}
	name = strings.NewReplacer("warning", "warn", "critical", "error").Replace(strings.ToLower(name)) // Python's words
	if l.Observability.LogLevel.UnmarshalText([]byte(name)) != nil {
		return n.errorf("expected debug, info, warning or error")
	}
	return nil
}

package config

import (
	"cmp"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

// Database says where the data is kept.
type Database = store.Config

// database is strict about PostgreSQL: whoever asks for it expects several servers
// to share data, and each would otherwise quietly keep its own.
func (l *loader) database(section *yamlfile.Node) error {
	var backend string
	url, theirs, size := section.Get("url"), section.Get("postgres_url"), section.Get("pool_size")
	if err := l.env.Bind(section.Get("backend"), &backend); err != nil {
		return err
	}
	if err := misspeltKey(section, "url", "backend"); err != nil {
		return err
	}
	switch backend {
	case "postgres", "postgresql":
		if url.Kind == yamlfile.Null {
			url = theirs
		}
	case "", "sqlite", "memory":
		if url.Kind != yamlfile.Null && backend != "" {
			return url.Errorf("this is for PostgreSQL, but backend is %s; remove one of them", backend)
		}
		if backend == "memory" {
			l.Unsupported = append(l.Unsupported, "database.backend memory (data is kept in the data folder)")
		}
		if url.Kind == yamlfile.Null {
			return nil
		}
	default:
		return section.Get("backend").Errorf("unknown backend; use postgres, or remove the database section to keep data in the data folder")
	}
	if err := cmp.Or(l.postgresURL(url), l.env.Bind(size, &l.Database.PoolSize)); err != nil {
		return err
	}
	if size.Kind != yamlfile.Null && (l.Database.PoolSize < 2 || l.Database.PoolSize > 1000) {
		return size.Errorf("expected a number of connections from 2 to 1000")
	}
	return nil
}

// misspeltKey refuses an unknown key that resembles one of keys, or that has PostgreSQL's address.
func misspeltKey(section *yamlfile.Node, keys ...string) error {
	for _, key := range section.Unknown() {
		if meant := spelling.Closest(key.Key, keys...); meant != "" {
			return key.Errorf("unknown key; did you mean %s?", meant)
		} else if strings.HasPrefix(key.Text, "postgres") && strings.Contains(key.Text, "://") {
			return key.Errorf("unknown key; did you mean url?")
		}
	}
	return nil
}

// checkpointer is DeerFlow's older way to choose a database.
func (l *loader) checkpointer(section *yamlfile.Node) error {
	kind, url := section.Get("type"), section.Get("connection_string")
	if kind.Text != "postgres" {
		return nil
	}
	chosen := l.Database.URL
	if err := l.postgresURL(url); err != nil {
		return err
	}
	if chosen != "" && chosen != l.Database.URL {
		return url.Errorf("this is not the one in the database section, and all data is kept in one database; remove one of them")
	}
	return nil
}

// postgresURL drops the driver that SQLAlchemy's addresses name.
func (l *loader) postgresURL(n *yamlfile.Node) error {
	var url string
	if err := l.env.Bind(n, &url); err != nil {
		return err
	}
	scheme, rest, found := strings.Cut(strings.TrimSpace(url), "://")
	scheme, _, _ = strings.Cut(scheme, "+")
	if !found || scheme != "postgres" && scheme != "postgresql" {
		return n.Errorf("expected PostgreSQL's address, such as postgres://deerflow:PASSWORD@db.example.com/deerflow")
	}
	l.Database.URL = "postgres://" + rest
	return nil
}

package config

import (
	"cmp"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

func (l *loader) auth(section *node) error {
	return l.env.bind(section, &struct {
		Local *auth.Options `yaml:"local"`
	}{&l.Auth})
}

func (l *loader) authorization(section *node) error {
	var settings struct {
		Enabled bool `yaml:"enabled"`
	}
	if err := cmp.Or(l.env.bind(section, &settings), misspelt(section)); err != nil {
		return err
	}
	if settings.Enabled {
		return section.get("enabled").errorf("authorization is not supported, and running without it would open everything to every user; set enabled: false to accept that")
	}
	section.skip()
	return nil
}

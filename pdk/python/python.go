// Package python embeds the Python kit, which the runtime gives to every plugin that is written in Python.
package python

import "embed"

// Kit has the packages deerflow_extension_api and deerflow_pdk.
//
//go:embed deerflow_extension_api/*.py deerflow_pdk/*.py
var Kit embed.FS

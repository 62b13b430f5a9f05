module github.com/deerflow-wasm/deerflow/builtins

go 1.26.0

require (
	github.com/JohannesKaufmann/dom v0.3.1
	github.com/JohannesKaufmann/html-to-markdown/v2 v2.5.2
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/deerflow-wasm/deerflow v0.0.0
	github.com/dlclark/regexp2 v1.12.0
	github.com/itchyny/timefmt-go v0.1.9
	golang.org/x/net v0.63.0
	golang.org/x/text v0.44.0
	mvdan.cc/sh/v3 v3.15.0
	pgregory.net/rapid v1.3.0
)

require (
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
)

replace github.com/deerflow-wasm/deerflow => ..

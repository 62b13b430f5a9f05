package main

import "time"

// A ratio is the time of a baseline over ours. Each is a benchmark's name, and then a unit if that is not ns/op.
type ratio struct {
	what, baseline, ours string
	least                float64 // the target, if there is one
}

var ratios = []ratio{
	{"Compute in QuickJS, against no deadline", "QuickJS bare-ms", "QuickJS ours-ms", 0.87},
	{"The same in CPython", "Python/loop wazero-ms", "Python/loop ours-ms", 0.87},
	{"The same in Rust", "Rust bare-ms", "Rust ours-ms", 0.87},
	{"The same in Go", "Compute/no-timeout bare-ms", "Compute/no-timeout ours-ms", 0.87},
	{"That, against a shared instance with a timeout", "Compute/stock-shared", "Compute/isolated", 3.5},
	{"Small call with `encoding/json`, against an instance per call", "Call/stock-fresh", "Call/same-decoder", 80},
	{"The same, against a shared instance", "Call/stock-shared", "Call/same-decoder", 2},
	{"The same, against a shared instance with no timeout", "Call/stock-no-timeout", "Call/same-decoder", 1.2},
	{"Small call with our kit's decoder, against an instance per call", "Call/stock-fresh", "Call/isolated", 130},
	{"Small call in TypeScript, against Go", "TypeScriptCall/isolated", "TypeScriptCall/typescript", 1 - noise},
	{"256 KiB in and out, with the JSON checks", "Payload/stock-shared", "Payload/isolated", 6},
	{"256 KiB in and out, the sandbox alone", "Payload/stock-shared", "Payload/sandbox", 75},
	{"Allocating 16 MiB, against an instance per call", "Allocate/stock-fresh", "Allocate/isolated", 2},
	{"Small calls after that, against those before", "Allocate/small-before", "Allocate/small-after", 1 - noise},
	{"An action over HTTP, against a native handler", "Action/native", "Action/isolated", 0.5},
	{"Durable writes by 64 users, against one", "DurableWrites/1-user", "DurableWrites/64-users", 5},
	{"One user's durable write, against bbolt alone", "DurableWrites/bbolt-lone", "DurableWrites/1-user", 0},
	{"A write to 10 MiB of SQLite in `/data`, against 100 KiB", "SQLite/100KiB", "SQLite/10MiB", 0.5},
	{"The shell's pipeline on 100,000 rows, against GNU's", "Providers/large-pipeline bubblewrap-ms", "Providers/large-pipeline wasm-ms", 0.25},
	{"`grep -r` on 1,000 files, against GNU's", "Providers/grep-r bubblewrap-ms", "Providers/grep-r wasm-ms", 0.25},
	{"CPU to load an installed plugin, cache warm, against starting its code", "ManyPlugins first-call-ms", "ManyPlugins zip-start-ms", 20},
	{"The same from a folder", "ManyPlugins first-call-ms", "ManyPlugins start-ms", 20},
}

// noise is by how much two runs of one benchmark may differ.
const noise = 0.05

var footprints = []struct {
	what, name string
	most       float64 // MiB
}{
	{"A Go plugin that is not in use, among 200", "ManyPlugins idle-MiB", 0.5},
	{"One that was just used", "ManyPlugins used-MiB", 26},
	{"All 200, when each was just used", "ManyPlugins all-used-MiB", 1024},
	{"A further TypeScript plugin, when idle", "IdleTypeScript MiB", 2},
	{"A further instance", "FurtherInstance MiB", 0.5},
	{"Growth from call 50,000 to call 500,000", "Soak MiB", 2},
}

var waits = []struct {
	what, name string
	most       time.Duration
}{
	{"From saving a TypeScript file to the new code's answer", "TypeScriptReload", time.Second},
}

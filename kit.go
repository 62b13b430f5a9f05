package deerflow

import (
	"embed"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

// kit is the source of the PDKs, and of the packages that pdktest imports. Only
// a package at the top can embed them all.
//
//go:embed LICENSE pdk/*.d.ts
//go:embed pdk/*.go pdk/internal pdk/pdkhttp pdk/pdktest
//go:embed hostfuncs/*.go hostfuncs/internal/hostrule/*.go identity/*.go
//go:embed internal/files/blockfs/*.go internal/files/confine/*.go internal/internalapi/*.go internal/contention/keylock/*.go
//go:embed internal/author/standin/*.go internal/schema/*.go internal/text/excerpt/*.go runtime/bundle/*.go
//go:embed pdk/Cargo.lock pdk/rust/Cargo.toml pdk/rust/src
//go:embed pdk/python/pyproject.toml pdk/python/deerflow_*/*.py pdk/python/deerflow_*/py.typed
//go:embed pdk/typescript/*.ts pdk/typescript/web
var kit embed.FS

func init() { guestbuild.Kit = kit }

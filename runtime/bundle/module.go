package bundle

// OfModule gives a bundle that is only a module, which must export install.
func OfModule(wasm []byte) *Bundle {
	return &Bundle{wasm: wasm, wasmName: wasmFile, archive: Files{}.fs()}
}

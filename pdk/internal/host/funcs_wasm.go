//go:build wasip1

package host

//go:wasmimport extism:host/user deerflow_log
func Log(level, text uint64) uint64

//go:wasmimport extism:host/user deerflow_handler
func Handler() uint64

//go:wasmimport extism:host/user deerflow_call
func Call() uint64

//go:wasmimport extism:host/user deerflow_principal
func Principal() uint64

//go:wasmimport extism:host/user deerflow_settings
func Settings() uint64

//go:wasmimport extism:host/user deerflow_remaining_ms
func RemainingMS() uint64

//go:wasmimport extism:host/user deerflow_grants
func Grants() uint64

//go:wasmimport extism:host/user deerflow_fetch
func Fetch(requests uint64) uint64

//go:wasmimport extism:host/user deerflow_storage_get
func StorageGet(key uint64) uint64

//go:wasmimport extism:host/user deerflow_storage_put
func StoragePut(key, value uint64) uint64

//go:wasmimport extism:host/user deerflow_storage_delete
func StorageDelete(key uint64) uint64

//go:wasmimport extism:host/user deerflow_storage_scan
func StorageScan(prefix, after, options uint64) uint64

//go:wasmimport extism:host/user deerflow_shared_get
func SharedGet(key uint64) uint64

//go:wasmimport extism:host/user deerflow_shared_put
func SharedPut(key, value uint64) uint64

//go:wasmimport extism:host/user deerflow_shared_delete
func SharedDelete(key uint64) uint64

//go:wasmimport extism:host/user deerflow_shared_scan
func SharedScan(prefix, after, options uint64) uint64

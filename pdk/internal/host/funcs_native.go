//go:build !wasip1

package host

// The host functions, by the names that a guest imports.
const (
	Log           Func2 = "deerflow_log"
	Handler       Func0 = "deerflow_handler"
	Call          Func0 = "deerflow_call"
	Principal     Func0 = "deerflow_principal"
	Settings      Func0 = "deerflow_settings"
	RemainingMS   Func0 = "deerflow_remaining_ms"
	Grants        Func0 = "deerflow_grants"
	Fetch         Func1 = "deerflow_fetch"
	StorageGet    Func1 = "deerflow_storage_get"
	StoragePut    Func2 = "deerflow_storage_put"
	StorageDelete Func1 = "deerflow_storage_delete"
	StorageScan   Func3 = "deerflow_storage_scan"
	SharedGet     Func1 = "deerflow_shared_get"
	SharedPut     Func2 = "deerflow_shared_put"
	SharedDelete  Func1 = "deerflow_shared_delete"
	SharedScan    Func3 = "deerflow_shared_scan"
)

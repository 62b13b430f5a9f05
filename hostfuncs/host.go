package hostfuncs

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"

	"github.com/deerflow-wasm/deerflow/identity"
)

const (
	defaultStorageQuota = 64 << 20
	defaultJobs         = 1000
	defaultDailyRuns    = 100
)

// Config describes one loaded plugin.
type Config struct {
	// Namespace scopes the plugin's storage and labels its log.
	Namespace string
	// Settings are the values of the plugin's fields, and "enabled".
	Settings map[string]any
	// UserFields are the settings that each user may change, by key. Each says why a value does not fit it.
	UserFields map[string]func(value any) error
	// Jobs and Webhooks are the names of the plugin's handlers of those kinds.
	Jobs, Webhooks []string
	// DataVersion is the version of the data that the plugin keeps. The default is 1.
	DataVersion int
	// Permissions are what the plugin asks for.
	Permissions Permissions
	// CannotAsk is for a module that has no way to declare Permissions. Each denial
	// is then reported as a missing grant, which the operator could add.
	CannotAsk bool
	// Grant is what the operator gives. An entry that fails Validate grants nothing.
	Grant Grant
	// Store keeps the plugin's data. The default is a new NewMemoryStore.
	Store Store
	// StorageQuota is the most that one scope may hold, in bytes. The default is 64 MiB.
	StorageQuota int64
	// MaxJobs is how many jobs one user may have waiting. The default is 1,000.
	MaxJobs int
	// DailyRuns is how many runs the plugin may start for one user in a day. The default is 100.
	DailyRuns int
	// Services are what the server does for the plugin.
	Services Services
	// Transport, if set, answers requests in place of the network, as in a test.
	// Hosts and secrets are still checked, but the address dialled is not.
	Transport http.RoundTripper
	// Logger receives the plugin's log and its denials. The default is slog.Default.
	Logger *slog.Logger
}

// Host serves the calls of one plugin. It is safe for concurrent use.
type Host struct {
	namespace string
	settings  []byte
	config    Config // with its defaults
	asked     Permissions
	grant     Grant
	allowed   Permissions // asked and granted
	store     Store
	quota     int64
	services  Services
	network   *network
	logger    *slog.Logger
}

// NewHost makes the host of a plugin. If the plugin asks for more than it is
// granted, NewHost logs the YAML that would grant the rest.
func NewHost(c Config) *Host {
	c.DataVersion, c.MaxJobs, c.DailyRuns = cmp.Or(c.DataVersion, 1), cmp.Or(c.MaxJobs, defaultJobs), cmp.Or(c.DailyRuns, defaultDailyRuns)
	h := &Host{
		namespace: c.Namespace,
		config:    c,
		services:  c.Services.withDefaults(),
		asked:     c.Permissions,
		grant:     c.Grant,
		allowed:   c.Grant.Allowed(c.Permissions),
		store:     c.Store,
		quota:     cmp.Or(c.StorageQuota, defaultStorageQuota),
		network:   newNetwork(c),
		logger:    cmp.Or(c.Logger, slog.Default()).With("plugin", c.Namespace),
	}
	if c.CannotAsk {
		h.asked.Files = FilesWrite
	}
	if h.store == nil {
		h.store = NewMemoryStore()
	}
	h.settings, _ = json.Marshal(c.Settings) // Booleans, integers and strings always encode.
	wanted := c.Permissions
	if len(c.Grant.HTTP) > 0 { // "*" asks for whichever hosts are granted, so any will do.
		wanted.HTTP = slices.DeleteFunc(slices.Clone(wanted.HTTP), func(host string) bool { return host == "*" })
	}
	if missing := c.Grant.Missing(wanted); missing != "" {
		h.logger.Warn("plugin asks for more than it is granted", "to_allow", missing)
	}
	return h
}

// Close drops the host's idle connections. Calls under way are not affected.
func (h *Host) Close() {
	(&http.Client{Transport: h.network.transport}).CloseIdleConnections()
}

// Call says what runs in a session, and for whom.
type Call struct {
	// Kind is the handler's, such as "action" or "tool".
	Kind string
	// Name is the handler's declared name.
	Name string
	// ThreadID is the conversation of a tool call, if there is one.
	ThreadID string
	// Principal is the caller.
	Principal identity.Principal
	// SeesRoles shows the guest all of Principal. Without it the guest sees only the
	// UserID, as a tool does: a model acts for the user, without the user's powers.
	SeesRoles bool
	// Folders are the thread's files.
	Folders Folders
	// Reserve, if set, is asked before Folders.UserData gains bytes or entries, and its error refuses the write.
	Reserve func(bytes, entries int64) error
	// Depth counts the runs that plugins started in the chain that led to this call.
	Depth int
	// Job is the job that the call runs, as it was found due.
	Job *Job
	// RequestID, if set, is added to what the call logs.
	RequestID string
}

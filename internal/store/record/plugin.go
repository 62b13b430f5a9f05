package record

// PluginOwner says whose plugin the data under a namespace belongs to.
type PluginOwner struct {
	Signer string `json:"signer,omitempty"`
	Source string `json:"source,omitempty"`
}

// PluginRelease is what is known of the plugins that have served under a namespace.
type PluginRelease struct {
	// Version is the last one's.
	Version string `json:"version,omitempty"`
	// DataVersion is the highest that any has had, so no user's data has a higher one.
	DataVersion int `json:"data_version,omitempty"`
	// Removed means that the last one has been removed, and none has served since.
	Removed bool `json:"removed,omitempty"`
}

package record

// PluginOwner says whose plugin the data under a namespace belongs to.
type PluginOwner struct {
	Signer string `json:"signer,omitempty"`
	Source string `json:"source,omitempty"`
}

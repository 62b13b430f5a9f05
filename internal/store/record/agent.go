package record

// Agent is a named agent that a user has made. Its fields are those of prompt.Agent.
type Agent struct {
	Name        string   `json:"name"`
	DisplayName string   `json:"display_name,omitempty"`
	Description string   `json:"description,omitempty"`
	Model       string   `json:"model,omitempty"`
	ToolGroups  []string `json:"tool_groups"`
	Skills      []string `json:"skills"`
	Soul        string   `json:"soul,omitempty"`
}

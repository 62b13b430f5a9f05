package runs

import (
	"encoding/json"
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Values is a checkpoint's state as a run reports it: if the run is suspended, with
// its questions under "__interrupt__".
type Values struct {
	Checkpoint *agent.Checkpoint
}

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	state, err := v.Checkpoint.State.MarshalJSON()
	if err != nil || len(v.Checkpoint.Interrupts) == 0 {
		return state, err
	}
	questions, err := json.Marshal(v.Checkpoint.Interrupts)
	// A state is never the empty object: it always has "messages".
	return fmt.Appendf(state[:len(state)-1], `,"__interrupt__":%s}`, questions), err
}

package agent

// cancelledReason is the finish_reason of a reply that a cancelled run cut off.
const cancelledReason = "cancelled"

// keepCutOff adds what was streamed of the last reply to the thread, since the user has seen
// it. Its tool calls, whole or not, are dropped.
func (r *Run) keepCutOff() {
	sent := r.latest.Load()
	if sent == nil || sent.text.Len()+sent.reasoning.Len() == 0 {
		return
	}
	r.addReply(Message{
		ID: sent.id, Text: sent.text.String(), Reasoning: sent.reasoning.String(),
		Metadata: map[string]any{"finish_reason": cancelledReason},
	})
}

// dropCutOff removes a reply that was cut off from the end of the thread, to have it written again.
func (r *Run) dropCutOff() error {
	all := r.thread.state.Messages
	if len(all) == 0 || all[len(all)-1].Metadata["finish_reason"] != cancelledReason {
		return nil
	}
	return r.thread.update(Update{Remove: []string{all[len(all)-1].ID}})
}

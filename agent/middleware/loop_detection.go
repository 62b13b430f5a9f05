package middleware

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// LoopDetectionOptions configures [LoopDetection]. All of them count within one run.
type LoopDetectionOptions struct {
	// WarnThreshold and HardLimit count replies with the same calls among the last
	// WindowSize. The defaults are 3, 5 and 20.
	WarnThreshold, HardLimit, WindowSize int
	// ToolFreqWarn and ToolFreqHardLimit count calls of one tool, whatever their
	// arguments. The defaults are 30 and 50.
	ToolFreqWarn, ToolFreqHardLimit int
}

const (
	loopWarningName = "loop_warning"
	loopWarning     = "You are repeating tool calls: %s. Unless something has changed, stop, and answer with the results that you have."
	loopStop        = "You are stuck: %s. You can call no more tools. Tell the user what you found, and what is not done."
	loopNotice      = "[Stopped: %s.]"
	// readBucket is the number of lines within which two reads of a file are the same.
	readBucket = 200
)

// callHistory is what a run has called.
type callHistory struct {
	recent  [][sha256.Size]byte
	perTool map[string]int
	warning string // for the next request
}

// LoopDetection warns a model that repeats itself, after the results of the calls in question.
// At the hard limit those calls are dropped, and the model is asked once more, for text only.
func LoopDetection(o LoopDetectionOptions) agent.Middleware {
	o = LoopDetectionOptions{
		cmp.Or(o.WarnThreshold, 3), cmp.Or(o.HardLimit, 5), max(cmp.Or(o.WindowSize, 20), 1),
		cmp.Or(o.ToolFreqWarn, 30), cmp.Or(o.ToolFreqHardLimit, 50),
	}
	return agent.Middleware{
		Name: NameLoopDetection,
		BeforeModel: func(_ context.Context, run *agent.Run) error {
			h := agent.Local[callHistory](run)
			if h.warning == "" {
				return nil
			}
			warning := note(loopWarningName, fmt.Sprintf(loopWarning, h.warning))
			h.warning = ""
			return run.Update(agent.Update{Messages: []agent.Message{warning}})
		},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			reply, err := next(ctx, req)
			if err != nil || len(reply.ToolCalls) == 0 {
				return reply, err
			}
			stuck := agent.Local[callHistory](run).add(reply.ToolCalls, o)
			if stuck == "" {
				return reply, nil
			}
			run.Logger().WarnContext(ctx, "a loop was stopped", "reason", stuck)
			req.Messages = append(slices.Clip(req.Messages), note(loopWarningName, fmt.Sprintf(loopStop, stuck)))
			req.ToolChoice = agent.ToolChoiceNone
			if final, err := next(ctx, req); err == nil {
				final.Usage = final.Usage.Add(reply.Usage)
				reply = final
			} else if passesThrough(ctx, err) {
				return agent.Message{}, err
			}
			reply.ToolCalls = nil
			if reply.Text != "" {
				reply.Text += "\n\n"
			}
			reply.Text += fmt.Sprintf(loopNotice, stuck)
			if reply.Ending() == agent.EndingEmpty { // the notice is now the reply
				reply.Metadata["finish_reason"] = string(agent.EndingFinished)
			}
			return reply, nil
		},
	}
}

// add records a reply's calls. If they reach a hard limit, it says which.
func (h *callHistory) add(calls []agent.ToolCall, o LoopDetectionOptions) (stuck string) {
	count := func(n, warn, limit int, format string, args ...any) {
		if n >= limit {
			stuck = fmt.Sprintf(format, args...)
		} else if n == warn {
			h.warning = fmt.Sprintf(format, args...)
		}
	}
	if h.perTool == nil {
		h.perTool = map[string]int{}
	}
	keys := make([]string, len(calls))
	for i, call := range calls {
		keys[i] = callKey(call)
		h.perTool[call.Name]++
		n := h.perTool[call.Name]
		count(n, o.ToolFreqWarn, o.ToolFreqHardLimit, "%s was called %d times", call.Name, n)
	}
	slices.Sort(keys)
	hash := sha256.Sum256([]byte(strings.Join(keys, "\n")))
	h.recent = append(h.recent[max(0, len(h.recent)+1-o.WindowSize):], hash)
	n := 0
	for _, other := range h.recent {
		if other == hash {
			n++
		}
	}
	count(n, o.WarnThreshold, o.HardLimit, "the same call was made %d times", n)
	return stuck
}

// callKey is equal for two calls that do the same.
func callKey(call agent.ToolCall) string {
	if call.Invalid != nil {
		return call.Name + call.Invalid.Args
	}
	var args map[string]any
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	if decoder.Decode(&args) != nil || args == nil {
		return call.Name + string(call.Args)
	}
	switch call.Name {
	case "read_file":
		for _, key := range []string{"start_line", "end_line"} {
			number, _ := args[key].(json.Number)
			line, _ := number.Int64() // a missing line counts as the first
			args[key] = max(line-1, 0) / readBucket
		}
		fallthrough
	case "bash", "ls", "write_file", "str_replace":
		delete(args, "description") // only a label for the user
	}
	canonical, _ := json.Marshal(args) // what was decoded encodes, with its keys sorted
	return call.Name + string(canonical)
}

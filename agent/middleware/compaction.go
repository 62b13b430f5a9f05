package middleware

import (
	"context"
	"hash/crc32"
	"slices"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// compaction says how the model's view of a thread differs from the thread.
type compaction struct {
	// Summary stands for the thread's first Summarised messages, the last of which is Through.
	Summary    string `json:"summary,omitempty"`
	Summarised int    `json:"summarised_messages,omitempty"`
	Through    string `json:"summarised_through,omitempty"`
	// Checksum is of those messages, so that an edit of one is noticed.
	Checksum uint32 `json:"summarised_checksum,omitempty"`
	// Shortened is the last message of those whose tool results and pictures are shortened.
	Shortened string `json:"shortened_through,omitempty"`
	// Withheld are the questions of the turns that are left out because the provider refuses them.
	Withheld []string `json:"withheld_turns,omitempty"`
}

var compactionField = agent.Field[compaction]{Name: "compaction"}

// compactionOf drops a summary of messages that the state no longer has, as after a client has
// edited the history, or in a subagent, which starts from a copy of the fields. It reads all of
// those messages, so a run calls it once, and keeps the result as its local compaction.
func compactionOf(s agent.State) compaction {
	c, _ := compactionField.Get(s)
	if c.Summarised < 1 || c.Summarised > len(s.Messages) || checksum(s.Messages[:c.Summarised]) != c.Checksum {
		c.Summary, c.Summarised, c.Through, c.Checksum = "", 0, "", 0
	}
	return c
}

func checksum(messages []agent.Message) (sum uint32) {
	var data []byte
	for i := range messages {
		text := messages[i].Text
		if !utf8.ValidString(text) {
			text = string([]rune(text)) // as it is read back from the store
		}
		data = append(append(data[:0], messages[i].ID...), text...)
		sum = crc32.Update(sum, crc32.IEEETable, data)
	}
	return sum
}

// cover makes summary stand for the state's messages up to the one with the given ID.
func (c *compaction) cover(s agent.State, through, summary string) {
	c.Summary, c.Summarised, c.Through, c.Shortened = summary, indexOf(s.Messages, through)+1, through, ""
	c.Checksum = checksum(s.Messages[:c.Summarised])
}

func indexOf(messages []agent.Message, id string) int {
	for i := len(messages) - 1; i >= 0 && id != ""; i-- {
		if messages[i].ID == id {
			return i
		}
	}
	return -1
}

// recent returns the messages that the summary does not stand for.
func (c *compaction) recent(messages []agent.Message) []agent.Message {
	start := indexOf(messages, c.Through) + 1
	for start < len(messages) && messages[start].Role == agent.RoleTool {
		start++
	}
	return messages[start:]
}

const summaryName = "summary"

// view returns a history as the model is shown it. One that needs no change is not copied.
func (c *compaction) view(messages []agent.Message) []agent.Message {
	if c.Through == "" && c.Shortened == "" && len(c.Withheld) == 0 {
		return messages
	}
	recent := c.recent(messages)
	var view []agent.Message
	if covered := messages[:len(messages)-len(recent)]; len(covered) > 0 {
		view = slices.DeleteFunc(slices.Clone(covered), func(m agent.Message) bool { return m.Role != agent.RoleSystem })
		view = append(view, note(summaryName, "A summary of the conversation so far:\n\n"+c.Summary))
		// A turn that the summary ends within keeps its question, word for word, but only until the next
		// one. After that nothing else could take it out, however large it is.
		if question := currentQuestion(covered); question >= 0 && currentQuestion(recent) < 0 {
			view = append(view, covered[question])
		}
	}
	view = append(slices.Clip(view), recent...)
	question := currentQuestion(view)
	for i := range indexOf(view, c.Shortened) + 1 {
		if i != question {
			view[i] = shortened(view[i])
		}
	}
	return c.withoutRefusedTurns(slices.Clip(view))
}

func (c *compaction) withoutRefusedTurns(messages []agent.Message) (kept []agent.Message) {
	if len(c.Withheld) == 0 {
		return messages
	}
	withholding := false
	for _, m := range messages {
		if fromPerson(m) {
			withholding = slices.Contains(c.Withheld, m.ID)
			if withholding {
				kept = append(kept, note("withheld", "[A turn is left out here, because the model's provider refused it.]"))
			}
		}
		if !withholding {
			kept = append(kept, m)
		}
	}
	return kept
}

// Context is how much of a model's context window a thread fills.
type Context struct {
	// Tokens is the size of the last request and its reply, by the provider's count if it gave one.
	Tokens int `json:"tokens"`
	// Window is that of the model which last answered. Both are zero until one has.
	Window int `json:"window"`
}

// Share returns the part of the window that is in use, from 0 to 1.
func (c Context) Share() float64 {
	if c.Window <= 0 {
		return 0
	}
	return min(max(float64(c.Tokens)/float64(c.Window), 0), 1)
}

// ContextOf returns how full a thread is. In a state's JSON it is "context_usage".
func ContextOf(s agent.State) Context {
	m, _ := meterField.Get(s)
	return m.Context
}

// meter converts between our estimates and the provider's tokens, from one request that has both.
type meter struct {
	Context
	Estimate int `json:"estimate"`
}

var meterField = agent.Field[meter]{Name: "context_usage"}

// rates are the tokens for each estimated one: up to the measured size, and past it. A report of
// far too few is not believed, and what a provider adds to every request is not scaled up.
func (m meter) rates() (within, beyond float64) {
	if m.Estimate <= 0 || m.Tokens <= 0 {
		return 1, 1
	}
	within = max(float64(m.Tokens)/float64(m.Estimate), 0.5)
	return within, min(max(within, 1), 3)
}

func (m meter) tokens(estimate int) int {
	within, beyond := m.rates()
	measured := min(estimate, max(m.Estimate, 0))
	return int(float64(measured)*within + float64(estimate-measured)*beyond)
}

// estimateOf is the inverse of tokens.
func (m meter) estimateOf(tokens int) int {
	within, beyond := m.rates()
	measured := min(float64(tokens), float64(max(m.Estimate, 0))*within)
	return int(measured/within + (float64(tokens)-measured)/beyond)
}

// Compacted is what [Compact] did.
type Compacted struct {
	// Update makes the change to the thread. It is empty if Summarised is 0.
	Update agent.Update
	// Summarised counts the messages that the summary now also stands for, and Kept those that
	// the model is still sent.
	Summarised, Kept int
	// Context is an estimate, until the next reply.
	Context Context
}

// Compact summarises all of a thread's finished turns now, as [Summarization] would when the window
// is full. model is the one that the thread runs on. Apply the result with [agent.Threads.Update].
func Compact(ctx context.Context, s agent.State, model agent.Model, o SummarizationOptions) (Compacted, error) {
	if o.Model == nil {
		o.Model = model
	}
	c, limits := compactionOf(s), o.limitsOf(model)
	messages := agent.Request{Messages: s.Messages}.Repaired().Messages
	recent := c.recent(messages)
	old := recent
	// A reply that may be written again, or whose calls may yet run, is not history.
	if n := len(s.Messages); n > 0 && (s.Ending() != agent.EndingFinished || s.Messages[n-1].Role != agent.RoleAI || len(s.Messages[n-1].ToolCalls) > 0) {
		old = recent[:max(currentQuestion(recent), 0)]
	}
	done := Compacted{Kept: len(s.Messages) - c.Summarised, Context: ContextOf(s)}
	if len(old) == 0 {
		return done, nil
	}
	m, _ := meterField.Get(s)
	summary, err := o.summary(ctx, c, m, old, budget(limits)/4)
	if err != nil {
		return done, err
	}
	before := tokens.Messages(c.view(messages))
	c.cover(s, lastID(old), summary)
	done.Summarised, done.Kept = done.Kept-(len(s.Messages)-c.Summarised), len(s.Messages)-c.Summarised

	estimate := max(m.Estimate-before, 0) + tokens.Messages(c.recent(messages)) + excerpt.Tokens(summary)
	done.Context = Context{Tokens: m.tokens(estimate), Window: limits.Window}
	done.Update.Fields = []agent.FieldUpdate{compactionField.Set(c), meterField.Set(meter{done.Context, estimate})}
	return done, nil
}

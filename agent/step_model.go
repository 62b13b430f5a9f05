package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// modelStep gets a reply, lets the chain review it, and adds it to the thread.
func (r *Run) modelStep(ctx context.Context) error {
	at, config := &r.thread.at, &r.agent.config
	fresh := at.Reply == nil
	if fresh {
		if err := r.hooks(ctx, func(m *Middleware) hook { return m.BeforeModel }); err != nil {
			return err
		}
		req := Request{
			System: config.Instructions, Messages: r.asked(), Tools: config.Tools,
			Thinking: config.Thinking, Effort: config.Effort,
		}
		if r.history.check(req.Messages) {
			req.sound = req.Messages
		}
		reply, err := r.askChain(ctx, config.Middleware, req)
		if err != nil {
			return err
		}
		at.Reply = &reply
	}

	reply := *at.Reply
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	err := r.hooks(ctx, func(m *Middleware) hook {
		if m.AfterModel == nil {
			return nil
		}
		return func(ctx context.Context, run *Run) error { return m.AfterModel(ctx, run, &reply) }
	})
	if err != nil && !errors.Is(err, ErrStop) {
		return err
	}

	if err := r.passGates(ToolCall{}); err != nil {
		if fresh { // the hook that is missing may be one that comes before the model
			at.Reply = nil
		}
		return err
	}

	reply = r.addReply(reply)
	at.Next = stepEnd
	if len(reply.ToolCalls) > 0 {
		at.Next = stepTools
	}
	return err
}

func (r *Run) askChain(ctx context.Context, chain []Middleware, req Request) (Message, error) {
	for i := range chain {
		if wrap := chain[i].WrapModel; wrap != nil {
			return wrap(ctx, r, req, func(ctx context.Context, req Request) (Message, error) {
				return r.askChain(ctx, chain[i+1:], req)
			})
		}
	}
	return r.askModel(ctx, req)
}

// attempt is what has been streamed of one reply.
type attempt struct {
	id              string
	text, reasoning strings.Builder
	calls           bool
}

func (r *Run) askModel(ctx context.Context, req Request) (Message, error) {
	req = req.Repaired()
	if len(req.Messages) == 0 {
		return Message{}, fmt.Errorf("%w: there is no message to answer", ErrInvalidInput)
	}
	id := uuid.NewString()
	sent := &attempt{id: id}
	r.attempts.Store(id, sent)
	reply, err := r.agent.config.Model.Generate(ctx, req, func(d Delta) {
		sent.text.WriteString(d.Text)
		sent.reasoning.WriteString(d.Reasoning)
		sent.calls = sent.calls || len(d.ToolCalls) > 0
		d.MessageID, d.Usage = id, Usage{}
		r.send(Event{Kind: EventDelta, Delta: d})
	})
	if err != nil && ctx.Err() == nil {
		sent = nil
	}
	r.latest.Store(sent)
	reply.Role, reply.ID = RoleAI, id
	if err != nil {
		return reply, err
	}
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	reply.conclude()
	for i, call := range reply.ToolCalls {
		call = call.wellFormed()
		// Before any hook sees the call, so that a guard judges the arguments that the tool gets.
		if tool := r.agent.tools[call.Name]; tool != nil {
			call.Args = schema.Coerce(tool.Schema, call.Args)
		}
		reply.ToolCalls[i] = call
	}
	return reply, nil
}

// addReply adds a reply to the thread, and returns it as it was added.
func (r *Run) addReply(reply Message) Message {
	// A middleware may have made the reply up, or have taken it from a cache.
	if _, ours := r.attempts.Load(reply.ID); !ours {
		reply.ID = uuid.NewString()
	}
	reply.Role = RoleAI
	reply.conclude()
	if r.callIDs == nil && len(reply.ToolCalls) > 0 {
		r.callIDs = callIDs{}
		for _, m := range r.State().Messages {
			for _, call := range m.ToolCalls {
				r.callIDs.take(call.ID)
			}
		}
	}
	for i, call := range reply.ToolCalls {
		if !r.callIDs.take(call.ID) {
			call.ID = newCallID()
		}
		reply.ToolCalls[i] = call.wellFormed()
	}
	r.mu.Lock()
	r.replaceUnfinished(reply)
	r.thread.appendMessages(reply)
	r.mu.Unlock()
	r.announce(reply)
	r.attempts.Clear()
	r.latest.Store(nil)
	return reply
}

// announce streams whatever of an AI message has not been streamed, and then the whole.
func (r *Run) announce(m Message) {
	sent := new(attempt)
	if found, ok := r.attempts.Load(m.ID); ok {
		sent = found.(*attempt)
	}
	last := Delta{MessageID: m.ID, Usage: m.Usage}
	if rest, ok := strings.CutPrefix(m.Text, sent.text.String()); ok {
		last.Text = rest
	}
	if sent.reasoning.Len() == 0 {
		last.Reasoning = m.Reasoning
	}
	if !sent.calls {
		for i, call := range m.ToolCalls {
			last.ToolCalls = append(last.ToolCalls, ToolCallDelta{i, call.ID, call.Name, string(call.Args)})
		}
	}
	r.send(Event{Kind: EventDelta, Delta: last})
	r.send(Event{Kind: EventMessage, Message: &m})
}

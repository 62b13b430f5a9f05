package middleware

import (
	"context"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/refusal"
)

// rejections are the kinds of error that a history's content can cause, and no adaptation mends.
var rejections = []refusal.Kind{refusal.Filtered, refusal.Parameter, refusal.Other}

// blocked reports whether the provider would have nothing to do with a request.
func blocked(reply agent.Message, err error) bool {
	if err != nil {
		return slices.Contains(rejections, refusal.Of(err).Kind)
	}
	class, _ := reply.Metadata[errorClassKey].(string)
	ending := reply.Ending()
	// A refusal in the model's own words is an answer, which the user may want to discuss.
	return ending == agent.EndingFiltered || ending == agent.EndingRefused && reply.Text == "" || slices.Contains(rejections, refusal.Kind(class))
}

// unblock is for a request that is blocked after an earlier turn was too, with no reply between. What
// the provider objects to then probably lies in the history, where it would have every later turn
// refused. So ever more of that is left out, and stays out if the request then succeeds.
func (f *fitter) unblock(ctx context.Context, next agent.ModelFunc) (reply agent.Message, succeeded bool, err error) {
	f.compaction, f.trying = *agent.Local[compaction](f.run), true
	for _, view := range f.withholdings() {
		f.compaction = view
		reply, err = f.ask(ctx, next)
		switch {
		case passesThrough(ctx, err):
			return reply, false, err
		case blocked(reply, err):
		case err != nil:
			return reply, false, nil
		default:
			// Excerpts are stored too, since they are part of what the provider accepted.
			f.trying, f.excerpted = false, false
			return reply, true, f.save("The provider refuses something earlier in the conversation, so the model is no longer sent that part.")
		}
	}
	return reply, false, nil
}

// withholdings are the views to try: without the turns that were blocked; without the turn before
// them too, whose reply no filter had read yet; and with nothing but the current turn.
func (f *fitter) withholdings() (views []compaction) {
	messages := f.state.Messages
	current := currentQuestion(messages)
	var (
		turns, suspects  []string // by their questions
		before, question string
	)
	for i := range messages {
		switch m := &messages[i]; {
		case m.Role == agent.RoleAI && !m.IsError && !blocked(*m, nil):
			suspects, before = nil, "" // the provider has accepted the history up to here
		case i >= current:
		case fromPerson(*m):
			question, turns = m.ID, append(turns, m.ID)
		case question != "" && fromPerson(messages[i+1]) && blocked(*m, nil) && !slices.Contains(f.compaction.Withheld, question):
			suspects = append(suspects, question)
			if len(suspects) == 1 && len(turns) > 1 {
				before = turns[len(turns)-2]
			}
		}
	}
	if suspects == nil {
		return nil
	}
	view := f.compaction
	view.Withheld = slices.Concat(view.Withheld, suspects)
	views = append(views, view)
	if before != "" {
		view.Withheld = append(slices.Clip(view.Withheld), before)
		views = append(views, view)
	}
	if earlier := f.whole.Messages[:max(currentQuestion(f.whole.Messages), 0)]; len(turns) > len(view.Withheld) || view.Summary != "" {
		view.cover(f.state, lastID(earlier), "[It is left out, because the model's provider refuses part of it.]")
		views = append(views, view)
	}
	return views
}

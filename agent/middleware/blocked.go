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

// unblock is for a request that is blocked after an earlier turn was too. What the provider objects
// to then probably lies in the history, where it would have every later turn refused. So ever
// more of that is left out, and stays out if the request then succeeds.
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

// withholdings are the views to try, each with less than the last: without the turns that were
// blocked since the last reply; without the turn before them, whose reply no filter had read yet;
// without those blocked earlier, which may have been out of sight since; and with only the current turn.
func (f *fitter) withholdings() (views []compaction) {
	messages := f.state.Messages
	current := currentQuestion(messages)
	var turns, latest, before, earlier []string // by their questions
	for i, m := range messages {
		switch n := len(turns); {
		case m.Role == agent.RoleAI && !m.IsError && !blocked(m, nil):
			earlier, latest, before = append(earlier, latest...), nil, nil
		case i >= current:
		case fromPerson(m):
			turns = append(turns, m.ID)
		case n > 0 && fromPerson(messages[i+1]) && blocked(m, nil) && !slices.Contains(f.compaction.Withheld, turns[n-1]):
			if latest == nil && n > 1 {
				before = []string{turns[n-2]}
			}
			latest = append(latest, turns[n-1])
		}
	}
	view := f.compaction
	for _, more := range [][]string{latest, before, earlier} {
		if more != nil {
			view.Withheld = slices.Concat(view.Withheld, more)
			views = append(views, view)
		}
	}
	// A history that has been answered since is not given up for one refusal, which may be of the question.
	if latest != nil && (len(turns) > len(view.Withheld) || view.Summary != "") {
		history := f.whole.Messages[:max(currentQuestion(f.whole.Messages), 0)]
		view.cover(f.state, lastID(history), "[It is left out, because the model's provider refuses part of it.]")
		views = append(views, view)
	}
	return views
}

package app

import (
	"context"
	"encoding/json"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// modelUseItem is the tally of the tokens that a plugin has used for a user. It includes what requests under
// way may still use, so those of all gateways share one budget, and a crash gives nothing back.
const modelUseItem = "model"

// readTally takes nil for a tally that was never stored.
func readTally(stored []byte) (t internalapi.Tally, err error) {
	if stored != nil {
		err = json.Unmarshal(stored, &t)
	}
	return t, err
}

// ModelUse is how much of a day's budget a plugin has used for a user, in tokens.
type ModelUse struct {
	// Model is the configured name. It is empty if the plugin may use none.
	Model        string
	Used, Budget int64
}

// ModelUse gives a user's use today, by UTC.
func (a *App) ModelUse(ctx context.Context, p *runtime.Plugin, userID string) (ModelUse, error) {
	grant := p.Grant().Model
	model, err := a.Model(grant.Name)
	if err != nil || !p.Allowed().Model {
		return ModelUse{}, nil
	}
	stored, err := a.Store.PluginItem(ctx, hostfuncs.Caller{Namespace: p.Contribution().Namespace, UserID: userID}, modelUseItem)
	if err != nil {
		return ModelUse{}, err
	}
	spent, err := readTally(stored)
	return ModelUse{Model: model.Name, Used: spent.At(time.Now()).Used, Budget: grant.Budget()}, err
}

// cost is what is known of a request's tokens before it is sent.
type cost struct {
	// input is an estimate, and mostInput what no tokeniser exceeds.
	input, mostInput int64
	// reply is the most that is wanted.
	reply int64
}

// leastReply is the smallest reply that a request is sent for, unless it asks for less.
const leastReply = 256

// reservation is a part of a day's budget that one request holds.
type reservation struct {
	day string
	// reply is how many tokens the reply may have.
	tokens, reply int64
}

// reserveTokens sets aside the most that a request can use, or else all that is left. So a wrong
// estimate can overdraw the budget only in the request that takes the last of it.
func (a *App) reserveTokens(ctx context.Context, c hostfuncs.Caller, budget int64, cost cost) (r reservation, err error) {
	err = a.Store.UpdatePluginItem(ctx, c, modelUseItem, func(stored []byte) ([]byte, error) {
		spent, err := readTally(stored)
		if err != nil {
			return nil, err
		}
		spent = spent.At(time.Now())
		left := max(budget-spent.Used, 0)
		if need := cost.input + min(cost.reply, leastReply); need > left {
			return nil, hostfuncs.Errorf(hostfuncs.ErrLimit,
				"the request needs about %d tokens, and %d are left of the user's daily budget of %d; it starts again at 00:00 UTC", need, left, budget)
		}
		r = reservation{day: spent.Day, tokens: min(cost.mostInput+cost.reply, left), reply: min(cost.reply, left-cost.input)}
		spent.Used += r.tokens
		return json.Marshal(spent)
	})
	return r, err
}

// settleTokens puts what a request used in the place of its reservation. If that fails, the reservation stands.
func (a *App) settleTokens(ctx context.Context, c hostfuncs.Caller, r reservation, used int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err := a.Store.UpdatePluginItem(ctx, c, modelUseItem, func(stored []byte) ([]byte, error) {
		spent, err := readTally(stored)
		if err != nil || spent.Day != r.day {
			return stored, err
		}
		spent.Used = max(spent.Used-r.tokens, 0) + used
		return json.Marshal(spent)
	})
	if err != nil {
		a.Logger.ErrorContext(ctx, "a plugin's use of the model was not settled", "plugin", c.Namespace, "user", c.UserID, "error", err)
	}
	a.Changes.Announce(TopicCards, c.UserID)
}

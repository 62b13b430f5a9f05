package model

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/picture"
)

// One request has at most so many pictures, and so many bytes of them. These are the least of the
// large providers' limits: Anthropic's 100 pictures, and Gemini's 20 MB for a whole request.
const (
	maxPictures     = 100
	maxPictureBytes = 16 << 20
)

var (
	errBlind    = errors.New("this model cannot view it")
	errRefused  = errors.New("the model's provider refused it")
	errCrowded  = errors.New("the request has too many newer pictures")
	errNotLocal = errors.New("this model takes no picture by its web address")
)

// placed is a picture that a request carries.
type placed struct {
	mark mark
	// fresh says that no reply has followed it yet.
	fresh bool
}

// fitPictures scales each picture to what providers take, and puts a note in the place of one that
// can't be sent, since it would be refused on every later turn too. It lists the rest, newest first.
func (a *attempt) fitPictures(ctx context.Context, refused func(mark) bool) (sent []placed) {
	shared, fresh, bytes := true, true, 0
	for i := len(a.Messages) - 1; i >= 0; i-- {
		fresh = fresh && a.Messages[i].Role != agent.RoleAI
		if len(a.Messages[i].Images) == 0 {
			continue
		}
		if shared {
			a.Messages, shared = slices.Clone(a.Messages), false
		}
		m := &a.Messages[i]
		place := m.ID
		if place == "" && i > 0 { // a middleware's message, which follows the result that it belongs to
			place = a.Messages[i-1].ID
		}
		var kept []agent.Image
		for _, image := range slices.Backward(m.Images) {
			var err error
			mark := markOf(place, image.URL)
			switch {
			case !a.remote.config.SupportsVision || m.Role != agent.RoleHuman:
				err = errBlind
			case refused(mark):
				err = errRefused
			case len(sent) == maxPictures || bytes > maxPictureBytes:
				err = errCrowded
			case !strings.HasPrefix(image.URL, "https://") && !strings.HasPrefix(image.URL, "http://"):
				image.URL, err = picture.Fit(ctx, image.URL)
			case a.lessons.protocol == ollamaProtocol:
				err = errNotLocal
			}
			if err == nil {
				bytes += len(image.URL)
				if bytes > maxPictureBytes {
					err = errCrowded
				}
			}
			if err != nil {
				m.Text += "\n[An image was left out, because " + err.Error() + ".]"
				continue
			}
			kept, sent = append(kept, image), append(sent, placed{mark, fresh})
		}
		slices.Reverse(kept)
		m.Images = kept
	}
	return sent
}

// suspects lists the sets of pictures to try leaving out, after a refusal that does not say
// which picture it was about. Those that cost the user least come first, and the last is all.
func suspects(newestFirst []placed) (sets [][]mark) {
	var all, fresh, old []mark
	for _, p := range newestFirst {
		all = append(all, p.mark)
		if p.fresh {
			fresh = append(fresh, p.mark)
		} else {
			old = append(old, p.mark)
		}
	}
	if len(all) == 0 {
		return nil
	}
	const fewEnough = 4 // to try one by one
	candidates := [][]mark{old, fresh, all[1:], all}
	if len(all) <= fewEnough {
		for _, m := range all {
			candidates = slices.Insert(candidates, 0, []mark{m})
		}
	}
	for _, set := range candidates {
		if len(set) > 0 && !slices.ContainsFunc(sets, func(other []mark) bool { return slices.Equal(other, set) }) {
			sets = append(sets, set)
		}
	}
	slices.SortStableFunc(sets, func(a, b []mark) int { return len(a)/len(all) - len(b)/len(all) })
	return sets
}

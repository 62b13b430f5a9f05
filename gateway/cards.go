package gateway

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const cardPath = "/api/plugins/:namespace/me"

// cardView is the caller's own part of a plugin's card.
type cardView struct {
	// On is the user's own switch.
	On            bool          `json:"on"`
	HooksRequired bool          `json:"hooks_required"`
	Settings      []settingView `json:"settings"`
	// Jobs wait, by key. Finished are the latest that have ended, newest first. Neither has its payload.
	Jobs     []*hostfuncs.Job `json:"jobs"`
	Finished []*hostfuncs.Job `json:"finished"`
	Webhooks []webhookView    `json:"webhooks"`
	// Model is nil unless the plugin may use one.
	Model *modelUseView `json:"model"`
}

type settingView struct {
	Key         string `json:"key"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Kind        string `json:"kind"`
	Value       any    `json:"value"`
	Default     any    `json:"default"`
	Minimum     *int64 `json:"minimum,omitempty"`
	Maximum     *int64 `json:"maximum,omitempty"`
	MaxLength   int    `json:"max_length"`
}

type webhookView struct {
	Name string `json:"name"`
	// URL is empty if the user has none.
	URL    string `json:"url"`
	Signed bool   `json:"signed"`
}

type modelUseView struct {
	Name   string `json:"name"`
	Used   int64  `json:"used"`
	Budget int64  `json:"budget"`
}

func (s *Server) addCardRoutes() {
	s.route("GET", cardPath, users, s.onCard(nil))
	s.route("PUT", cardPath+"/switch", users, s.onCard(s.switchPlugin))
	s.route("PATCH", cardPath+"/settings", users, s.onCard(s.changeSettings))
	s.route("PATCH", cardPath+"/jobs", users, s.onCard(s.pauseJob))
	s.route("DELETE", cardPath+"/jobs", users, s.onCard(s.deleteJob))
	s.route("POST", cardPath+"/webhooks/:name", users, s.onCard(s.renewWebhook))
	s.route("DELETE", cardPath+"/webhooks/:name", users, s.onCard(s.revokeWebhook))
}

// onCard makes a change, if there is one, and answers with the card as it then is.
func (s *Server) onCard(change func(*call, *runtime.Plugin) error) handler {
	return func(c *call) error {
		p, found := s.app.Registry.Plugin(c.param("namespace"))
		if !found {
			return pluginError(c, "action", runtime.ErrNoPlugin)
		}
		if change != nil {
			if err := change(c, p); err != nil {
				return cardError(err)
			}
			s.app.Changes.Announce(app.TopicCards, c.user.ID)
		}
		card, err := s.card(c, p)
		if err != nil {
			return err
		}
		c.setHeader("Cache-Control", "no-store") // It has the user's webhook URLs.
		return c.ok(card)
	}
}

func cardError(err error) error {
	switch {
	case errors.Is(err, hostfuncs.ErrInvalid):
		return invalid("Invalid setting %s.", err).as("setting_invalid")
	case errors.Is(err, hostfuncs.ErrNotFound):
		return refuse(http.StatusNotFound, "No such job or webhook.").as("card_item_gone")
	}
	return err
}

func (s *Server) card(c *call, p *runtime.Plugin) (card cardView, err error) {
	declared, records := p.Contribution(), p.Records(c.user.ID)
	off, err := s.app.Store.SwitchedOff(c.ctx, c.user.ID, declared.Namespace)
	if err != nil {
		return card, err
	}
	card.On, card.HooksRequired = !off[declared.Namespace], p.HooksRequired()
	if card.Settings, err = ownSettings(c, p); err != nil {
		return card, err
	}
	if card.Jobs, card.Finished, err = records.JobsWithoutPayloads(c.ctx); err != nil {
		return card, err
	}
	card.Finished = append([]*hostfuncs.Job{}, card.Finished...) // Its JSON is never null.
	if card.Webhooks, err = s.ownWebhooks(c, p); err != nil || !p.Allowed().Model {
		return card, err
	}
	use, err := s.app.ModelUse(c.ctx, p, c.user.ID)
	card.Model = &modelUseView{use.Model, use.Used, use.Budget}
	return card, err
}

func ownSettings(c *call, p *runtime.Plugin) ([]settingView, error) {
	values, err := p.Records(c.user.ID).Settings(c.ctx)
	settings := []settingView{}
	for _, f := range p.Contribution().Fields {
		if f.PerUser {
			settings = append(settings, settingView{f.Key, f.Title, f.Description, f.Kind, values[f.Key], f.Value, f.Minimum, f.Maximum, f.MaxLength})
		}
	}
	return settings, err
}

func (s *Server) ownWebhooks(c *call, p *runtime.Plugin) ([]webhookView, error) {
	webhooks := []webhookView{}
	for _, h := range p.Contribution().HandlersOf(bundle.Webhook) {
		if !h.AllowedBy(p.Allowed()) {
			continue
		}
		url, err := s.app.WebhookURL(c.ctx, p, c.user.ID, h.Name)
		if err != nil {
			return nil, err
		}
		webhooks = append(webhooks, webhookView{h.Name, url, h.Verify != nil})
	}
	return webhooks, nil
}

func (s *Server) switchPlugin(c *call, p *runtime.Plugin) error {
	var body struct {
		On *bool `json:"on"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if body.On == nil {
		return invalid("on must be true or false.")
	}
	return s.app.SwitchPlugin(c.ctx, c.user.ID, p.Contribution().Namespace, *body.On)
}

func (s *Server) changeSettings(c *call, p *runtime.Plugin) error {
	var changes map[string]json.RawMessage
	if err := c.bind(maxDocumentBody, &changes); err != nil {
		return err
	}
	if err := p.Records(c.user.ID).ChangeSettings(c.ctx, changes); err != nil {
		return err
	}
	s.app.Changes.Announce(app.TopicPlugins, c.user.ID) // A page may read the setting.
	return nil
}

// pauseJob and deleteJob take the job's key in the query, since it may hold any character.
func (s *Server) pauseJob(c *call, p *runtime.Plugin) error {
	var body struct {
		Paused *bool `json:"paused"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if body.Paused == nil {
		return invalid("paused must be true or false.")
	}
	err := p.Records(c.user.ID).PauseJob(c.ctx, c.query("key"), *body.Paused)
	return s.audited(c, err, "job", "a user paused or resumed a job", "paused", *body.Paused)
}

func (s *Server) deleteJob(c *call, p *runtime.Plugin) error {
	return s.audited(c, p.Records(c.user.ID).DeleteJob(c.ctx, c.query("key")), "job", "a user deleted a job")
}

func (s *Server) renewWebhook(c *call, p *runtime.Plugin) error {
	err := p.Records(c.user.ID).RenewWebhook(c.ctx, c.param("name"))
	return s.audited(c, err, "webhook", "a user made a webhook's URL", "webhook", c.param("name"))
}

func (s *Server) revokeWebhook(c *call, p *runtime.Plugin) error {
	err := p.Records(c.user.ID).RevokeWebhook(c.ctx, c.param("name"))
	return s.audited(c, err, "webhook", "a user revoked a webhook's URL", "webhook", c.param("name"))
}

// audited logs a change to a card unless it failed, and returns its error.
func (s *Server) audited(c *call, err error, event, message string, attrs ...any) error {
	if err == nil {
		s.audit(c, event, message, append(attrs, "plugin", c.param("namespace"))...)
	}
	return err
}

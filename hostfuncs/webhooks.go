package hostfuncs

import (
	"context"
	"crypto/rand"
	"slices"
)

// useWebhook checks the grant and the handler's name, and gives the key of its record.
func (s *Session) useWebhook(ctx context.Context, handler []byte) (string, error) {
	if err := s.require("using webhooks", Permissions{Webhooks: true}, func(p Permissions) bool { return p.Webhooks }); err != nil {
		return "", err
	}
	if !slices.Contains(s.host.config.Webhooks, string(handler)) {
		return "", errorf(statusInvalid, "the plugin declares no webhook called %.80q", handler)
	}
	return recordWebhook + string(handler), s.lockRecords(ctx)
}

// webhookURL stores only a nonce. The server derives the URL from it, so the database does not reveal that.
func webhookURL(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	key, err := s.useWebhook(ctx, args[0])
	if err != nil {
		return nil, err
	}
	if s.host.services.WebhookURL == nil {
		return nil, noService("webhooks")
	}
	nonce, err := readRecord[string](ctx, s, key)
	if err != nil {
		return nil, err
	}
	if nonce == "" {
		nonce = rand.Text()
		s.writeRecord(key, nonce)
	}
	address, err := s.host.services.WebhookURL(ctx, s.caller(), string(args[0]), nonce)
	if err != nil {
		return nil, s.serviceFailure(ctx, "the webhook's URL", err)
	}
	return []byte(address), nil
}

func revokeWebhook(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	key, err := s.useWebhook(ctx, args[0])
	if err == nil {
		s.deleteRecord(key)
	}
	return nil, err
}

// Webhook gives the nonce of the user's URL for a handler, or "" if they have none.
func (r Records) Webhook(ctx context.Context, handler string) (nonce string, err error) {
	if !slices.Contains(r.host.config.Webhooks, handler) {
		return "", nil
	}
	return view(r, func(s *Session) (string, error) { return readRecord[string](ctx, s, recordWebhook+handler) })
}

// RenewWebhook gives the user a new URL for a handler, which ends the one that they had.
func (r Records) RenewWebhook(ctx context.Context, handler string) error {
	return r.changeWebhook(ctx, handler, func(s *Session, key string) { s.writeRecord(key, rand.Text()) })
}

// RevokeWebhook ends the user's URL for a handler.
func (r Records) RevokeWebhook(ctx context.Context, handler string) error {
	return r.changeWebhook(ctx, handler, (*Session).deleteRecord)
}

func (r Records) changeWebhook(ctx context.Context, handler string, change func(s *Session, key string)) error {
	if !r.host.allowed.Webhooks || !slices.Contains(r.host.config.Webhooks, handler) {
		return Errorf(ErrNotFound, "there is no such webhook")
	}
	return r.update(ctx, func(s *Session) error {
		change(s, recordWebhook+handler)
		return nil
	})
}

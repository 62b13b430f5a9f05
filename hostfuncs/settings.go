package hostfuncs

import (
	"context"
	"encoding/json"
	"maps"
)

func readSettings(ctx context.Context, s *Session, _ [][]byte) ([]byte, error) {
	if len(s.host.config.UserFields) == 0 {
		return s.host.settings, nil
	}
	settings, err := s.settings(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(settings)
}

// settings lays the user's values over the operator's. A value that no longer fits its field,
// since the plugin changed, is left out but kept.
func (s *Session) settings(ctx context.Context) (map[string]any, error) {
	if len(s.host.config.UserFields) == 0 {
		return maps.Clone(s.host.config.Settings), nil
	}
	own, err := readRecord[map[string]json.RawMessage](ctx, s, recordSettings)
	settings := maps.Clone(s.host.config.Settings)
	for key, text := range own {
		if value, misfit := s.host.settingOf(key, text); misfit == nil {
			settings[key] = value
		}
	}
	return settings, err
}

func (h *Host) settingOf(key string, text json.RawMessage) (value any, err error) {
	fits := h.config.UserFields[key]
	if fits == nil {
		return nil, Errorf(ErrInvalid, "%.80s: it is not a setting that a user can change", key)
	}
	var integer int64
	if json.Unmarshal(text, &integer) == nil {
		value = integer
	} else if err := json.Unmarshal(text, &value); err != nil {
		return nil, Errorf(ErrInvalid, "%s: it is not JSON", key)
	}
	if err := fits(value); err != nil {
		return nil, Errorf(ErrInvalid, "%s: %v", key, err)
	}
	return value, nil
}

// Settings gives what the user's calls see: "enabled" and every field.
func (r Records) Settings(ctx context.Context) (map[string]any, error) {
	return view(r, func(s *Session) (map[string]any, error) { return s.settings(ctx) })
}

// ChangeSettings sets some of the user's own settings, all or none. A null puts the operator's value back.
func (r Records) ChangeSettings(ctx context.Context, changes map[string]json.RawMessage) error {
	return r.update(ctx, func(s *Session) error {
		own, err := readRecord[map[string]json.RawMessage](ctx, s, recordSettings)
		if err != nil {
			return err
		}
		for key, text := range changes {
			if string(text) == "null" {
				delete(own, key)
				continue
			}
			if _, err := r.host.settingOf(key, text); err != nil {
				return err
			}
			put(&own, key, text)
		}
		s.writeRecord(recordSettings, own)
		return nil
	})
}

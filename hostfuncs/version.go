package hostfuncs

import "context"

// storedVersion is the version of the user's data. Data with no record of one is of the first.
func (s *Session) storedVersion(ctx context.Context) (int, error) {
	version, err := readRecord[int](ctx, s, recordVersion)
	return max(version, 1), err
}

// checkVersion keeps a plugin away from data that a later version of it has migrated, as it might
// meet on a gateway that has yet to be upgraded. The user's scope must be locked.
func (s *Session) checkVersion(ctx context.Context) error {
	if s.storage.version == 0 {
		version, err := s.storedVersion(ctx)
		if err != nil {
			return err
		}
		s.storage.version = version
	}
	if s.storage.version > s.host.config.DataVersion {
		return s.host.newerData(s.storage.version)
	}
	return nil
}

func (h *Host) newerData(version int) error {
	return errorf(statusFailed, "the user's data has data_version %d, and this version of the plugin has only %d", version, h.config.DataVersion)
}

// DataVersion gives the version of the user's data.
func (r Records) DataVersion(ctx context.Context) (int, error) {
	return view(r, func(s *Session) (int, error) { return s.storedVersion(ctx) })
}

// NeedMigration reports whether the user's data may be older than the plugin's. It takes no lock.
func (r Records) NeedMigration(ctx context.Context) (bool, error) {
	if r.host.config.DataVersion == 1 {
		return false, nil
	}
	version, err := r.DataVersion(ctx)
	return version < r.host.config.DataVersion, err
}

// BeginMigration locks the user's scope, and marks their data as current once the session is
// committed. It gives the version from which the handler must migrate, or 0 if it has nothing to do.
func (s *Session) BeginMigration(ctx context.Context) (from int, err error) {
	if err := s.lockRecords(ctx); err != nil {
		return 0, err
	}
	if s.storage.version == s.host.config.DataVersion {
		return 0, nil
	}
	own := &s.storage.own
	if err := own.measure(ctx); err != nil {
		return 0, err
	}
	s.writeRecord(recordVersion, s.host.config.DataVersion)
	if own.size == 0 {
		return 0, nil
	}
	return s.storage.version, nil
}

package config

// database refuses PostgreSQL: whoever asks for it expects several servers to
// share data, and each would quietly keep its own.
func (l *loader) database(section *node) error {
	var backend string
	if err := l.env.bind(section.get("backend"), &backend); err != nil {
		return err
	}
	const refusal = "PostgreSQL is not supported yet; remove the database section to keep data in the data folder"
	if url := section.get("url"); url.text != "" {
		return url.errorf(refusal)
	}
	switch backend {
	case "postgres", "postgresql":
		return section.get("backend").errorf(refusal)
	case "memory":
		l.Unsupported = append(l.Unsupported, "database.backend memory (data is kept in the data folder)")
	case "", "sqlite":
	default:
		return section.get("backend").errorf("unknown backend; remove the database section to keep data in the data folder")
	}
	return nil
}

// checkpointer is DeerFlow's older way to choose a database.
func (l *loader) checkpointer(section *node) error {
	if kind := section.get("type"); kind.text == "postgres" {
		return kind.errorf("PostgreSQL is not supported yet; remove the checkpointer section to keep data in the data folder")
	}
	return nil
}

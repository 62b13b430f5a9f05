package extensions

// Skills gives the skills that the file switches on or off, by name. A skill
// that it does not mention is on.
func (f *File) Skills() (map[string]bool, error) {
	doc, err := f.read()
	if err != nil {
		return nil, err
	}
	switches := make(map[string]bool, len(doc.typed.Skills))
	for name, skill := range doc.typed.Skills {
		switches[name] = skill.Enabled == nil || *skill.Enabled
	}
	return switches, nil
}

// SetSkill switches one skill on or off.
func (f *File) SetSkill(name string, enabled bool) error {
	return f.edit("skills", func(_ *document, skills map[string]object) error {
		if skills[name] == nil {
			skills[name] = object{}
		}
		return skills[name].set("enabled", enabled)
	})
}

// DropSkill removes a skill's switch.
func (f *File) DropSkill(name string) error {
	return f.edit("skills", func(_ *document, skills map[string]object) error {
		delete(skills, name)
		return nil
	})
}

package gateway

func (s *Server) listSkills(c *call) error {
	all, err := s.app.Skills.List()
	if err != nil {
		return err
	}
	return c.ok(object{"skills": all})
}

func (s *Server) getSkill(c *call) error {
	skill, err := s.app.Skills.Get(c.param("name"))
	if err != nil {
		return err
	}
	return c.ok(skill)
}

func (s *Server) switchSkill(c *call) error {
	var body struct {
		Enabled *bool `json:"enabled"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if body.Enabled == nil {
		return invalid("enabled is required.")
	}
	skill, err := s.app.Skills.SetEnabled(c.param("name"), *body.Enabled)
	if err != nil {
		return err
	}
	return c.ok(skill)
}

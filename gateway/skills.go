package gateway

import "github.com/gin-gonic/gin"

func (s *Server) listSkills(c *call) error {
	all, err := s.app.Skills.List()
	if err != nil {
		return err
	}
	return c.ok(gin.H{"skills": all})
}

func (s *Server) getSkill(c *call) error {
	skill, err := s.app.Skills.Get(c.Param("name"))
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
	skill, err := s.app.Skills.SetEnabled(c.Param("name"), *body.Enabled)
	if err != nil {
		return err
	}
	return c.ok(skill)
}

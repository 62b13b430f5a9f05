package gateway

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
)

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
	var skill skills.Skill
	err := s.app.Store.EditSettings(c.ctx, func() (err error) {
		skill, err = s.app.Skills.SetEnabled(c.param("name"), *body.Enabled)
		return err
	})
	if err != nil {
		return skillRefusal(err)
	}
	s.app.Changes.Announce(app.TopicSkills, app.Everyone)
	return c.ok(skill)
}

// uploadSkill takes the file itself as the body.
func (s *Server) uploadSkill(c *call) error {
	replace, err := c.flag("replace")
	if err != nil {
		return err
	}
	var data []byte
	if err = c.limitBody(skills.MaxUploadBytes); err == nil {
		if data, err = io.ReadAll(c.Request.Body); err != nil {
			err = unreadable(err)
		}
	}
	if err != nil {
		return skillRefusal(err)
	}
	var skill skills.Skill
	err = s.app.Store.EditSettings(c.ctx, func() (err error) {
		skill, err = s.app.Skills.Install(data, replace)
		return err
	})
	if errors.Is(err, skills.ErrExists) {
		return refuse(http.StatusConflict, "There is already a skill named %q. Add replace=true to take its place.", skill.Name).as("skill_exists", "name", skill.Name)
	} else if err != nil {
		return skillRefusal(err)
	}
	s.audit(c, "skill", "a skill was uploaded", "skill", skill.Name)
	s.app.Changes.Announce(app.TopicSkills, app.Everyone)
	return c.reply(http.StatusCreated, skill)
}

func (s *Server) removeSkill(c *call) error {
	if err := s.app.Store.EditSettings(c.ctx, func() error { return s.app.Skills.Remove(c.param("name")) }); err != nil {
		return skillRefusal(err)
	}
	s.audit(c, "skill", "a skill was removed", "skill", c.param("name"))
	s.app.Changes.Announce(app.TopicSkills, app.Everyone)
	return c.ok(object{"success": true})
}

func skillRefusal(err error) error {
	switch {
	case errors.Is(err, skills.ErrTooLarge), errors.As(err, new(*http.MaxBytesError)):
		const packed, unpacked = skills.MaxUploadBytes >> 20, skills.MaxUnpackedBytes >> 20
		return refuse(http.StatusRequestEntityTooLarge, "A skill may have %d files, and be %d MiB, or %d MiB unpacked.", skills.MaxFiles, packed, unpacked).
			as("skill_too_large", "files", skills.MaxFiles, "packed", packed, "unpacked", unpacked)
	case errors.Is(err, skills.ErrNotASkill):
		return invalid("This is not a SKILL.md, or a zip file with one in it.").as("skill_missing")
	case errors.Is(err, skills.ErrManySkills):
		return invalid("This archive has several skills. Upload them one at a time.").as("skill_many")
	case errors.Is(err, skills.ErrBadUpload):
		reason := strings.TrimPrefix(err.Error(), skills.ErrBadUpload.Error()+": ")
		return invalid("The skill cannot be used: %s.", reason).asCause(err, "skill_invalid", "reason", reason)
	case errors.Is(err, skills.ErrNotCustom):
		return refuse(http.StatusConflict, "Only a custom skill can be removed. Switch this one off.").as("skill_not_custom")
	case isReadOnly(err):
		return readOnly("skills, " + extensions.FileName)
	}
	return err
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// readOnly is for a deployment whose configuration is mounted so that the server can't change it.
func readOnly(what string) error {
	return refuse(http.StatusConflict, "The server is not allowed to write to its own %s.", what).as("config_read_only", "what", what)
}

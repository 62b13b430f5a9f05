package gateway

import (
	"errors"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// roomyFor is how long a user with half of their room to spare is not measured
// again before a run, since measuring walks all of their threads.
const roomyFor = 30 * time.Second

// withRoom refuses a run, which may add files, if the caller has no room left.
func (s *Server) withRoom(h handler) handler {
	return func(c *call) error {
		limit, id := int64(s.app.Config.Server.MaxDiskPerUser), c.user.ID
		if _, roomy := s.roomy.Load(id); limit == 0 || roomy {
			return h(c)
		}
		switch used := threadfiles.OfUser(s.app.Files.Dir, id).Size(); {
		case used >= limit:
			return s.noRoom(c, used)
		case used <= limit/2:
			s.roomy.Store(id, true)
			time.AfterFunc(roomyFor, func() { s.roomy.Delete(id) })
		}
		return h(c)
	}
}

// withinRoom holds a request's body to the room that the caller has left, whether or not it gives its length.
func (s *Server) withinRoom(h handler) handler {
	return func(c *call) error {
		limit := int64(s.app.Config.Server.MaxDiskPerUser)
		if limit == 0 {
			return h(c)
		}
		defer s.roomy.Delete(c.user.ID)
		used := threadfiles.OfUser(s.app.Files.Dir, c.user.ID).Size()
		room := limit - used
		if room <= 0 || c.limitBody(room) != nil {
			return s.noRoom(c, used)
		}
		err := h(c)
		if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok && tooLarge.Limit == room {
			return s.noRoom(c, used)
		}
		return err
	}
}

func (s *Server) noRoom(c *call, used int64) error {
	s.audit(c, "denial", "a user has no room for files", "used_bytes", used)
	return refuse(http.StatusInsufficientStorage, "Your files take %s of the %s allowed; delete uploads or conversations to make room.",
		humanize.IBytes(uint64(used)), humanize.IBytes(uint64(int64(s.app.Config.Server.MaxDiskPerUser))))
}

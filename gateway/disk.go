package gateway

import (
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
)

// roomyFor is how long a user with half of their room to spare is not measured
// again before a run, since measuring walks all of their threads.
const roomyFor = 30 * time.Second

// withRoom refuses a request that may add files if the caller has no room left.
func (s *Server) withRoom(h handler) handler {
	return func(c *call) error {
		limit, coming := s.parts.MaxDiskPerUser, int64(0)
		isUpload := c.ContentType() == "multipart/form-data"
		if _, roomy := s.roomy.Load(c.user.ID); limit == 0 || roomy && !isUpload {
			return h(c)
		}
		if isUpload {
			coming = max(c.Request.ContentLength, 0)
		}
		used := threadfiles.OfUser(s.parts.DataDir, c.user.ID).Size()
		switch id := c.user.ID; {
		case used >= limit || coming > limit-used:
			s.audit(c, "denial", "a user has no room for files", "used_bytes", used)
			return refuse(http.StatusInsufficientStorage, "Your files take %s of the %s allowed; delete uploads or conversations to make room.",
				humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit)))
		case used+coming > limit/2:
			s.roomy.Delete(id)
		case !isUpload:
			s.roomy.Store(id, true)
			time.AfterFunc(roomyFor, func() { s.roomy.Delete(id) })
		}
		return h(c)
	}
}

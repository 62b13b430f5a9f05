package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// joinStream sends the events of a run that is already started. A POST that names an
// action cancels the run first, which is how DeerFlow's clients stop one.
func (s *Server) joinStream(c *call) error {
	run, cancel, err := s.runToJoin(c)
	if err != nil {
		return err
	}
	only, err := queryModes(c)
	if err != nil {
		return err
	}
	stops := c.query("action") != ""
	if stops && c.Request.Method != http.MethodPost {
		return invalid("An action cancels the run, so it needs a POST.")
	}
	lastID := c.Request.Header.Get("Last-Event-ID")
	if lastID == "-1" { // how the clients ask for everything
		lastID = ""
	}
	events := run.Follow(lastID)
	defer events.Close()
	if stops {
		if _, err := cancelAsAsked(c, run); err != nil {
			return err
		}
	}
	return s.follow(c, run, events, only, cancel)
}

// maxHeldEvents ends a reply to a run that writes as fast as it is read.
const maxHeldEvents = 512

// heldEvents gives the events after one without waiting for more. It is for a client that can't
// spare a connection for the stream.
func (s *Server) heldEvents(c *call) error {
	run, err := s.findRun(c)
	if err != nil {
		return err
	}
	only, err := queryModes(c)
	if err != nil {
		return err
	}
	stream := run.Follow(c.query("after"))
	defer stream.Close()
	var events []runs.Event
	for more := true; more && len(events) < maxHeldEvents; {
		batch, ended, err := stream.Next(c.ctx, 0)
		if err != nil {
			return err
		}
		events, more = append(events, batch...), len(batch) > 0 && !ended
	}
	return c.ok(each(ofModes(events, only), func(e runs.Event) object { return object{"id": e.ID, "event": e.Name, "data": e.Data} }))
}

// queryModes reads stream_mode, which the clients repeat, leave empty or send as a JSON list.
func queryModes(c *call) (langgraph.Modes, error) {
	modes := langgraph.Modes(strings.FieldsFunc(strings.Join(c.Request.URL.Query()["stream_mode"], ","), func(r rune) bool {
		return strings.ContainsRune(`[]", `, r)
	}))
	if err := modes.Check(); err != nil {
		return nil, invalid("%s.", err)
	}
	return modes, nil
}

// ofModes keeps the events of some modes, or all if none is given.
func ofModes(events []runs.Event, only langgraph.Modes) []runs.Event {
	return slices.DeleteFunc(events, func(e runs.Event) bool { return len(only) > 0 && !only.Want(e.Name) })
}

// follow sends a run's events, or only those of some modes, until it ends or the client leaves.
func (s *Server) follow(c *call, run runs.Handle, stream runs.Stream, only langgraph.Modes, cancelOnDisconnect bool) error {
	out := openStream(c, run.Record())
	err := out.send()
	for beat, ended := time.Now().Add(s.heartbeat), false; err == nil && !ended; {
		var events []runs.Event
		events, ended, err = stream.Next(c.ctx, time.Until(beat))
		if err != nil && c.ctx.Err() == nil {
			return err // the run's node is out of reach, and the client will reconnect
		}
		events = ofModes(events, only)
		if now := time.Now(); len(events) > 0 {
			beat, err = now.Add(s.heartbeat), out.send(events...)
		} else if err == nil && !ended && !now.Before(beat) {
			beat, err = now.Add(s.heartbeat), out.heartbeat()
		}
	}
	if err != nil && cancelOnDisconnect {
		cancelUnwanted(c, run)
	}
	return err
}

// eventStream writes server-sent events.
type eventStream struct {
	w       io.Writer
	control *http.ResponseController
}

func openStream(c *call, r record.Run) eventStream {
	c.setHeader("Content-Location", c.prefix+"/api"+runLocation(r))
	c.setHeader("Location", runLocation(r)+"/stream") // the clients put their base URL before it
	return newEventStream(c)
}

func newEventStream(c *call) eventStream {
	c.setHeader("Content-Type", "text/event-stream; charset=utf-8")
	c.setHeader("X-Accel-Buffering", "no")
	return eventStream{w: c.Writer, control: http.NewResponseController(c.Writer)}
}

func (s eventStream) send(events ...runs.Event) error {
	for _, e := range events {
		data, err := json.Marshal(e.Data) // which never has a line break
		if err != nil {
			return fmt.Errorf("encode %s event: %w", e.Name, err)
		}
		id := ""
		if e.ID != "" {
			id = "id: " + e.ID + "\n"
		}
		if err := s.printf("event: %s\ndata: %s\n%s\n", e.Name, data, id); err != nil {
			return err
		}
	}
	return s.control.Flush()
}

func (s eventStream) heartbeat() error {
	return cmp.Or(s.printf(": heartbeat\n\n"), s.control.Flush())
}

func (s eventStream) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(s.w, format, args...)
	return err
}

package edge

import (
	"io"
	"net/http"
	"time"
)

// Pace is how slow a client may be. One deadline for a whole request would either
// cut off a large upload and a long stream, or let a trickle hold a connection.
type Pace struct {
	// Grace is allowed for the whole of a body that is sent, and for each write of a reply.
	Grace time.Duration
	// BytesPerSecond is the rate at which more time is earned.
	BytesPerSecond int64
}

// DefaultPace lets a 50 MiB upload take most of an hour.
var DefaultPace = Pace{Grace: 30 * time.Second, BytesPerSecond: 16 << 10}

func (p Pace) deadline(from time.Time, bytes int64) time.Time {
	return from.Add(p.Grace + time.Duration(bytes/p.BytesPerSecond)*time.Second)
}

// Hold gives a writer and a body that fail, with os.ErrDeadlineExceeded, if the
// client is too slow. An embedding program's writer may have no deadlines to set.
func (p Pace) Hold(w http.ResponseWriter, request *http.Request) (http.ResponseWriter, io.ReadCloser) {
	writer := &pacedWriter{ResponseWriter: w, pace: p, control: http.NewResponseController(w)}
	if request.ContentLength == 0 {
		return writer, request.Body
	}
	body := &pacedBody{ReadCloser: request.Body, writer: writer, began: time.Now()}
	body.extend() // net/http reads what a handler leaves
	return writer, body
}

type pacedBody struct {
	io.ReadCloser
	writer *pacedWriter
	began  time.Time
	read   int64
}

// Read sets no deadline once the body has ended: net/http then reads on to learn
// that the client has left, and would take a timeout for that.
func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if err == nil && n > 0 {
		b.extend()
	}
	return n, err
}

func (b *pacedBody) extend() {
	_ = b.writer.control.SetReadDeadline(b.writer.pace.deadline(b.began, b.read))
}

type pacedWriter struct {
	http.ResponseWriter
	pace    Pace
	control *http.ResponseController
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(w.pace.deadline(time.Now(), int64(len(p))))
	return w.ResponseWriter.Write(p)
}

func (w *pacedWriter) Flush() { _ = w.control.Flush() }

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

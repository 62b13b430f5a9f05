// Package distribution moves a bundle's bytes between machines: to and from an
// OCI registry, and from a URL. It checks them against what the registry says,
// and leaves what is in them to the loader.
package distribution

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"time"
)

const (
	// MaxBytes is the size of the largest bundle.
	MaxBytes = 96 << 20

	transferTimeout = 15 * time.Minute
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB, which is the limit for a bundle", MaxBytes>>20)

// Client makes transfers. The zero value works.
type Client struct {
	// PlainHTTP allows a connection without TLS to another machine. One to this
	// machine is always allowed.
	PlainHTTP bool
	// Progress, if set, is told how many bytes have moved. total is -1 if unknown.
	Progress func(done, total int64)
}

// Download is a bundle's file: a zip, or a bare module.
type Download struct {
	// Name is a name for the file. A bare module's plugin is named after it.
	Name string
	Data []byte
	// Origin is the place that it came from, in a form that is the same for every
	// version published there, and that holds no credential.
	Origin string
}

func limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, transferTimeout, fmt.Errorf("the transfer took more than %s", transferTimeout))
}

// readAll reads a bundle of the size given, or of any size within the limit if that is -1.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// counted reports progress as r is read.
func (c Client) counted(r io.Reader, total int64) io.Reader {
	if c.Progress == nil {
		return r
	}
	return io.TeeReader(r, &counter{total: total, report: c.Progress})
}

type counter struct {
	done, total int64
	report      func(done, total int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done, c.total)
	return len(p), nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

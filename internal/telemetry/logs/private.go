package logs

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
)

// A log outlives the conversations that it tells of. So what users and models write, which
// includes the names of their files, gets into it only at the level Debug.

// Private is the attribute for such text. Unless logger writes debug records, it is the
// empty attribute, which handlers leave out.
func Private(logger *slog.Logger, key, text string) slog.Attr {
	if !logger.Enabled(context.Background(), slog.LevelDebug) {
		return slog.Attr{}
	}
	return slog.String(key, text)
}

// Error is the attribute "error", for a failure of work on a user's behalf. Unless logger writes
// debug records, it has no file's name or URL, and a cause that has a LogValue gives only that.
func Error(logger *slog.Logger, err error) slog.Attr {
	text := err.Error()
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		return slog.String("error", text)
	}
	type valuer interface {
		error
		slog.LogValuer
	}
	if cause, ok := errors.AsType[valuer](err); ok {
		text = strings.ReplaceAll(text, cause.Error(), cause.LogValue().String())
	}
	// What wraps such an error may name the file too, so none of that is kept.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		text = cause.Op + " of a file: " + cause.Err.Error()
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		text = cause.Op + " of a file: " + cause.Err.Error()
	} else if cause, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, cause.Error(), cause.Op+": "+cause.Err.Error())
	}
	return slog.String("error", text)
}

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/files/privatedir"
	"github.com/deerflow-wasm/deerflow/internal/store/boltdb"
	"github.com/deerflow-wasm/deerflow/internal/store/postgres"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// The store's files in the data folder, which has one or the other.
const (
	// FileName is the bbolt database.
	FileName = "deerflow.db"
	// markerName says that the records are in PostgreSQL. Without it a command that
	// missed the configuration would quietly start a database of its own.
	markerName = "postgres.txt"
)

// ErrLocked means that another process holds the data folder.
var ErrLocked = boltdb.ErrLocked

// Config chooses the database. The zero value is bbolt.
type Config struct {
	// URL is PostgreSQL's address, and may hold a password.
	URL string
	// PoolSize is the most connections for queries. The default is 10.
	PoolSize int
	// Salvage is for copying. It leaves data of an older format as it is, and opens a bbolt file
	// for reading only if it is too damaged to be written.
	Salvage bool
	// Logger is told of an upgrade of the data. It defaults to slog.Default.
	Logger *slog.Logger
}

// Open is Connect for bbolt.
func Open(dir string) (*Store, error) { return Connect(context.Background(), dir, Config{}) }

// Connect opens the database that goes with the data folder dir, and sets up both if
// need be. It does not wait for a bbolt file that is held: the error then wraps ErrLocked.
func Connect(ctx context.Context, dir string, config Config) (*Store, error) {
	if config.URL != "" && exists(dir, FileName) {
		return nil, fmt.Errorf("data folder %s has its data in %s, but the configuration names PostgreSQL: move the data there with `deerflow migrate`, or use another folder", dir, FileName)
	}
	s, err := ConnectToImport(ctx, dir, config)
	if err != nil {
		return nil, err
	}
	err = s.checkWhole(ctx)
	if err == nil && config.URL != "" {
		err = mark(dir)
	}
	if err == nil && !config.Salvage {
		err = s.upgrade(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ConnectToImport is Connect for a store that Import will fill, and so accepts one
// in which an import was cut short.
func ConnectToImport(ctx context.Context, dir string, config Config) (*Store, error) {
	s := &Store{dir: dir, logger: cmp.Or(config.Logger, slog.Default()), freeSpace: diskroom.Free, sooner: make(chan struct{}, 1)}
	var err error
	place := "data folder " + dir
	switch {
	case config.URL != "":
		place = "PostgreSQL"
		s.cluster, err = postgres.Open(ctx, config.URL, config.PoolSize)
		s.db = s.cluster
	case exists(dir, markerName) && !exists(dir, FileName):
		err = errors.New("its data is in PostgreSQL, but the configuration has no database.url; name the server's file with --config")
	default:
		err = privatedir.MkdirAll(dir)
		if err == nil {
			s.db, err = boltdb.Open(filepath.Join(dir, FileName))
		}
		if config.Salvage && errors.Is(err, record.ErrDamaged) {
			s.db, err = boltdb.Salvage(filepath.Join(dir, FileName))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	if s.cluster != nil {
		s.cluster.OnSignal(s.signalSooner)
	}
	s.Answer(formatTopic, answerFormat)
	if err := s.checkFormat(ctx, !config.Salvage); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", place, err), s.Close())
	}
	s.Answer(endRunsTopic, s.answerEndRuns)
	return s, nil
}

// Exists reports whether a store has been set up with the data folder dir.
func Exists(dir string) bool { return exists(dir, FileName) || exists(dir, markerName) }

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return !errors.Is(err, fs.ErrNotExist)
}

func mark(dir string) error {
	if exists(dir, markerName) {
		return nil
	}
	if err := privatedir.MkdirAll(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, markerName), []byte("This folder has the files of a deployment whose records are in PostgreSQL.\n"), 0o600)
}

package standin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
)

// Seed gives a user the data that an earlier version of the plugin left. A key that
// begins with /data/ is a file there, and any other a key of their storage.
func Seed(ctx context.Context, store hostfuncs.Store, p Plugin, userID string, version int, stored map[string][]byte) error {
	if version < 1 || version >= p.DataVersion {
		return fmt.Errorf("the plugin's data_version is %d, so it does not migrate from %d", p.DataVersion, version)
	}
	host := hostfuncs.NewHost(hostfuncs.Config{Namespace: p.Namespace, DataVersion: version, Store: store})
	defer host.Close()
	session := host.Begin(hostfuncs.Call{Principal: identity.Principal{UserID: userID}})
	defer session.Close()
	if _, err := session.BeginMigration(ctx); err != nil {
		return fmt.Errorf("old data must be given before the user's first call: %w", err)
	}
	funcs := hostfuncs.Funcs()
	put := funcs[slices.IndexFunc(funcs, func(f hostfuncs.Func) bool { return f.Name == "deerflow_storage_put" })]
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		var err error
		if name, isFile := strings.CutPrefix(key, "/data/"); isFile {
			err = seedFile(ctx, session, name, stored[key])
		} else {
			_, err = put.Call(ctx, session, [][]byte{[]byte(key), stored[key]})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return session.Commit(ctx)
}

func seedFile(ctx context.Context, session *hostfuncs.Session, name string, content []byte) error {
	if !fs.ValidPath(name) {
		return errors.New("it is not a clean path")
	}
	data, err := session.Data(ctx)
	if err == nil {
		err = makeFolders(data, path.Dir(name))
	}
	if err != nil {
		return err
	}
	file, err := data.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func makeFolders(data *blockfs.FS, dir string) error {
	if _, err := data.Stat(dir); err == nil || dir == "." {
		return err
	}
	if err := makeFolders(data, path.Dir(dir)); err != nil {
		return err
	}
	return data.Mkdir(dir)
}

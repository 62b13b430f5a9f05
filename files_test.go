package deerflow_test

import (
	"io"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
)

func TestUploadsBelongToOneUsersThread(t *testing.T) {
	s := newSite(t)
	client, path := s.open(deerflow.Options{}), s.write("销售 data.csv", "a,b")
	files, err := client.Upload("t", path, path)
	s.ok(err)
	s.equal("second", files[1], agent.File{Name: "销售 data_1.csv", Size: 3, Path: "/mnt/user-data/uploads/销售 data_1.csv"})
	s.contains(s.ask(client, "Read it", deerflow.WithThread("t"), deerflow.WithFiles(files...)).Last().Text, files[1].Path, true)

	file, err := client.OpenArtifact("t", files[0].Path[1:])
	s.ok(err)
	content, err := io.ReadAll(file)
	s.equal("content", []any{string(content), err, file.Close()}, []any{"a,b", nil, nil})
	_, err = client.With(deerflow.WithUser("other")).OpenArtifact("t", files[0].Path)
	s.is(err, fs.ErrNotExist)
	_, err = client.OpenArtifact("t", "/mnt/user-data/../../../../../deerflow.db")
	s.contains(err, "invalid path", true)

	s.ok(client.DeleteUpload("t", files[0].Name))
	s.is(client.DeleteUpload("t", files[0].Name), fs.ErrNotExist)
	left, err := client.Uploads("t")
	s.equal("left", []any{left, err}, []any{files[1:], nil})
}

func TestAFailedUploadKeepsNoneOfItsFiles(t *testing.T) {
	s := newSite(t)
	s.configure("uploads: {max_file_size: 4}")
	client, good := s.open(deerflow.Options{}), s.write("good.txt", "1234")
	for want, bad := range map[string]string{
		"too large":          s.write("large.txt", "12345"),
		"not a regular file": s.dir,
		"absent.txt":         filepath.Join(s.dir, "absent.txt"),
	} {
		_, err := client.Upload("t", good, bad)
		s.contains(err, want, true)
		left, err := client.Uploads("t")
		s.equal("left", []any{len(left), err}, []any{0, nil})
	}
}

package hostfuncs

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	maxRefusal   = 2000 // characters
	maxPresented = 32

	userDataPath = "/mnt/user-data/"
	outputsPath  = userDataPath + "outputs/"
)

func refuse(_ context.Context, s *Session, args [][]byte) ([]byte, error) {
	text := string(args[0][:min(len(args[0]), 4*maxRefusal)])
	s.refusal = excerpt.Head(strings.TrimSpace(strings.ToValidUTF8(text, "")), maxRefusal)
	return nil, nil
}

// Refusal is the text that the handler would have its caller told if it fails, or "".
func (s *Session) Refusal() string { return s.refusal }

// outputPath cleans a guest's path, and refuses one outside the outputs. use says what the guest would have done with the file.
func outputPath(written []byte, use string) (string, error) {
	name := path.Clean(string(written[:min(len(written), 4096)]))
	if !strings.HasPrefix(name, outputsPath) {
		return "", errorf(statusInvalid, "only a file under %s can be %s, not %.200q", outputsPath, use, name)
	}
	return name, nil
}

func present(_ context.Context, s *Session, args [][]byte) ([]byte, error) {
	if err := s.require("presenting a file", Permissions{Files: FilesWrite}, func(p Permissions) bool { return p.Files == FilesWrite }); err != nil {
		return nil, err
	}
	if s.call.Kind != "tool" || s.call.Folders.UserData == "" {
		return nil, errorf(statusInvalid, "only a tool that is called in a conversation can present a file")
	}
	name, err := outputPath(args[0], "presented")
	if err != nil {
		return nil, err
	}
	if info, err := s.UserData().Stat(strings.TrimPrefix(name, userDataPath)); err != nil || !info.Mode().IsRegular() {
		return nil, errorf(statusNotFound, "there is no file at %.200q; write it first", name)
	}
	if slices.Contains(s.presented, name) {
		return nil, nil
	}
	if len(s.presented) == maxPresented {
		return nil, errorf(statusLimit, "presented files are over the limit of %d a call", maxPresented)
	}
	s.presented = append(s.presented, name)
	return nil, nil
}

// Presented lists the files that the handler presents, by their paths under /mnt/user-data/outputs.
func (s *Session) Presented() []string { return s.presented }

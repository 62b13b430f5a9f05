package main

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type batch struct {
	Requests []struct {
		URL        string `json:"url"`
		Post       string `json:"post,omitempty"`
		Token      bool   `json:"token,omitempty"`
		Account    bool   `json:"account,omitempty"`
		NoRedirect bool   `json:"no_redirect,omitempty"`
	} `json:"requests"`
}

func fetch(c *pdk.Call, in batch) (results []any, err error) {
	var requests []pdk.Request
	for _, r := range in.Requests {
		request := pdk.Request{URL: r.URL, Header: pdk.Header{"Accept": {"a", "b"}}, NoRedirect: r.NoRedirect, Timeout: 20 * time.Second}
		if r.Post != "" {
			request.Method, request.Body = "POST", []byte(r.Post)
		}
		if r.Token {
			request.Header["Authorization"] = []string{"Bearer " + pdk.Secret("token")}
		}
		if r.Account {
			request.Header["Authorization"] = []string{"Bearer " + pdk.Secret("account")}
		}
		requests = append(requests, request)
	}
	responses, errs := c.FetchAll(requests...)
	for i, r := range responses {
		result := map[string]any{"status": r.Status, "url": r.URL, "tag": r.Header.Get("x-tag"), "body": string(r.Body)}
		if errs[i] != nil {
			result = fault(errs[i])
		}
		results = append(results, result)
	}
	return results, nil
}

type fileOperation struct {
	Do   string `json:"do"`
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
}

func file(c *pdk.Call, in fileOperation) (any, error) {
	result, err := in.on(c, c.Path(in.Path))
	for name, kind := range map[string]error{"not found": fs.ErrNotExist, "denied": fs.ErrPermission, "read-only": syscall.EROFS} {
		if errors.Is(err, kind) {
			return map[string]string{"error": name}, nil
		}
	}
	return result, err
}

func (op fileOperation) on(c *pdk.Call, path string) (any, error) {
	switch op.Do {
	case "write":
		return nil, os.WriteFile(path, []byte(op.Text), 0o666)
	case "append":
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		_, err = file.WriteString(op.Text)
		return nil, errors.Join(err, file.Close())
	case "mkdir":
		return nil, os.MkdirAll(path, 0o777)
	case "rename":
		return nil, os.Rename(path, c.Path(op.Text))
	case "remove":
		return nil, os.Remove(path)
	case "size":
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		return info.Size(), nil
	case "crowd": // more names than one read of a folder gives
		for i := range rune(200) {
			if err := os.WriteFile(path+"/"+op.Text+string('一'+i), nil, 0o666); err != nil {
				return nil, err
			}
		}
		entries, err := os.ReadDir(path)
		return len(entries), err
	case "list":
		entries, err := os.ReadDir(path)
		names := []string{}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names, err
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

package main

import (
	"errors"
	"os"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// These handlers use /data. The plugin has them if its config has "data", which says what start-up does there.

const diary = "/data/diary"

var keptOpen *os.File

func addData(p *pdk.Plugin, atStart string) (err error) {
	p.Handlers = append(p.Handlers, pdk.Action("note", note), pdk.Action("keys", keys))
	switch atStart {
	case "write":
		return appendTo(diary, "["+version+"]")
	case "create":
		file, err := os.OpenFile(diary, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return file.Close()
	case "keep open":
		keptOpen, err = os.OpenFile(diary, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	return err
}

func appendTo(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

type noting struct {
	Text  string `json:"text,omitempty"`
	Bytes int    `json:"bytes,omitempty"`
	Then  string `json:"then,omitempty"`
}

// note adds to the diary and gives its start. It takes no notice of an error in writing.
func note(_ *pdk.Call, in noting) (string, error) {
	text := in.Text + strings.Repeat("x", in.Bytes)
	if keptOpen != nil {
		_, _ = keptOpen.WriteString(text)
	} else {
		_ = appendTo(diary, text)
	}
	all, _ := os.ReadFile(diary)
	switch in.Then {
	case "fail":
		return "", errors.New("it broke")
	case "lock": // as SQLite does, with a connection that is never closed
		_, err := os.Open(diary)
		return "", errors.Join(err, os.Mkdir(diary+".lock", 0o700))
	case "replace":
		return "", errors.Join(os.WriteFile(diary+".new", all[1:], 0o600), os.Rename(diary+".new", diary))
	}
	return string(all[:min(len(all), 40)]), nil
}

// keys puts a value of some bytes, and lists all keys.
func keys(c *pdk.Call, in noting) (all []string, err error) {
	if err := c.Storage().Put("value", strings.Repeat("x", in.Bytes)); err != nil {
		return nil, err
	}
	for key, err := range c.Storage().Keys("", "") {
		if err != nil {
			return nil, err
		}
		all = append(all, key)
	}
	return all, nil
}

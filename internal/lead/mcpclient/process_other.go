//go:build !unix

package mcpclient

func (p *process) isolate() {}

func (p *process) endChildren() {}

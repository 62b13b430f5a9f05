//go:build python

package pythonpack

func init() { realPip = true }

//go:build !wasip1

package pdk

import "github.com/deerflow-wasm/deerflow/pdk/internal/host"

func init() {
	host.Install = func(conn host.Conn, plugin any, input []byte) ([]byte, host.Invoke, error) {
		p := plugin.(Plugin)
		p.host = conn
		in, err := install(p, input)
		if err != nil {
			return nil, nil, err
		}
		declaration, err := encode(in.declaration)
		return declaration, in.invoke, err
	}
}

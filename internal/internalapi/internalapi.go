// Package internalapi holds what the public packages share with the rest of this
// module and with no other program.
package internalapi

// Sealed is embedded in a public interface that only this module may implement.
// Such an interface can gain a method without breaking anyone's program.
type Sealed interface{ sealed() }

// Seal is embedded in a type to make it implement [Sealed].
type Seal struct{}

func (Seal) sealed() {}

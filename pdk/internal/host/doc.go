// Package host carries the PDK's requests to the host: through imports in the
// sandbox, and through plain functions under pdktest. Above it, both run the same code.
package host

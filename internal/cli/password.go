package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readPassword never takes a password from the arguments, where other users of
// the machine could see it.
func readPassword(cmd *cobra.Command, fromStdin bool) (string, error) {
	if fromStdin {
		lines := bufio.NewScanner(asText(cmd.InOrStdin()))
		if !lines.Scan() {
			return "", fmt.Errorf("reading the password from standard input: %w", cmp.Or(lines.Err(), errors.New("it is empty")))
		}
		return lines.Text(), nil
	}
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) {
		return "", usagef("there is no terminal to ask for a password on; pipe it in, with --password-stdin")
	}
	var typed [2]string
	for i, prompt := range []string{"Password: ", "Again: "} {
		fmt.Fprint(cmd.ErrOrStderr(), prompt)
		line, err := term.ReadPassword(terminal)
		fmt.Fprintln(cmd.ErrOrStderr())
		if err != nil {
			return "", err
		}
		typed[i] = string(line)
	}
	if typed[0] != typed[1] {
		return "", errors.New("the two passwords differ")
	}
	return typed[0], nil
}

// asText follows the byte order mark that Windows puts on piped and saved text.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

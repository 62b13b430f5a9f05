package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deerflow-wasm/deerflow/internal/app/install"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var (
	recordName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,95}$`)
	sha256Sum  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

type installCommand struct {
	serverFlags
	pluginConfig pluginConfigFlag
	digest       string
	request      install.Request
}

func newInstallCommand() *cobra.Command {
	var c installCommand
	cmd := &cobra.Command{
		Use:   "install FILE|FOLDER|URL|REFERENCE",
		Short: "Add a plugin to the configuration, or upgrade it, and print its name",
		Long: `Fetch a bundle, check it, show what it offers and asks for, and ask whether to go on.

The bundle is copied to plugins/ beside the configuration. Its record there is switched
on, granted what the plugin asks for, and pinned to this digest and namespace. An
upgrade keeps the record's settings, and asks again only if it wants more.

Nothing is granted a secret unless you name its variable and its hosts.`,
		Example: `  deerflow plugin install oci://registry.example.com/acme/notes:1.0.0
  deerflow plugin install issues.zip --yes --secret github_token=GITHUB_TOKEN@api.github.com`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	c.register(cmd)
	c.pluginConfig.register(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&c.request.Yes, "yes", "y", false, "grant what the plugin asks for, and ask nothing")
	flags.StringArrayVar(&c.request.Secrets, "secret", nil, "grant a secret, as `NAME=VARIABLE@HOST[,HOST]`; may be repeated")
	flags.StringArrayVar(&c.request.OAuthClients, "oauth", nil, "give the OAuth client by which users connect an account, as `NAME=CLIENT_ID[,VARIABLE]`; may be repeated")
	flags.StringVar(&c.request.Name, "name", "", "`NAME` of the record, and of a bare module (default: the namespace)")
	flags.StringVar(&c.digest, "digest", "", "refuse a file whose digest is not `sha256:HEX`")
	flags.BoolVar(&c.request.AdoptData, "adopt-data", false, "hand it the data and settings of another publisher's plugin with the same namespace")
	flags.BoolVar(&c.request.Downgrade, "downgrade", false, "install a lower version over the data that a higher one stored")
	flags.BoolVar(&c.request.PlainHTTP, "plain-http", false, "reach another machine without TLS")
	return cmd
}

func (c *installCommand) run(cmd *cobra.Command, args []string) error {
	request := c.request
	request.From, request.ConfigFile, request.SettingsFile, request.Task = args[0], c.config, c.pluginConfig.file, c.pluginTask
	request.SHA256 = strings.TrimPrefix(strings.ToLower(c.digest), "sha256:")
	switch {
	case request.Name != "" && !recordName.MatchString(request.Name):
		return usagef("--name takes up to 96 letters, digits, dots, dashes and underscores")
	case cmd.Flags().Changed("digest") && !sha256Sum.MatchString(request.SHA256):
		return usagef("--digest takes sha256: and the 64 digits that sha256sum prints for the file")
	}
	tellIfStale(cmd, request.From)

	ctx, stop := untilStopped(cmd)
	installation, err := install.Examine(ctx, request, terminal{cmd, bufio.NewReader(cmd.InOrStdin())})
	stop() // so that Ctrl-C at a question ends the process
	if _, isFlag := errors.AsType[install.FlagError](err); isFlag {
		return usagef("%w", err)
	} else if err != nil {
		return err
	}
	name, err := installation.Finish(cmd.Context())
	if err != nil {
		return err
	}
	tellToReload(cmd)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), name)
	return err
}

// terminal is the operator, on a command's standard input and error.
type terminal struct {
	cmd     *cobra.Command
	answers *bufio.Reader
}

func (t terminal) Tell(format string, args ...any) { tell(t.cmd, format, args...) }

func (t terminal) ShowOffer(c *bundle.Contribution) error { return writeOffer(t.cmd.ErrOrStderr(), c) }

func (t terminal) Present() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

func (t terminal) Ask(question string) (string, error) {
	fmt.Fprint(t.cmd.ErrOrStderr(), question, " ")
	answer, err := t.answers.ReadString('\n')
	return strings.TrimSpace(answer), err
}

func (t terminal) Downloading() (progress func(done, total int64), finish func()) {
	meter := newTransferMeter(t.cmd, "Downloaded")
	return meter.update, meter.finish
}

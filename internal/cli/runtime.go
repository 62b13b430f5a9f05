package cli

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

func newRuntimeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runtime",
		Short: "Install, list and remove the Python that the agent's shell runs",
		Long: `Python is too large for the binary, so it is downloaded at first use. These commands do that
ahead of time, or from a file. It is kept in the user's cache folder, so run them as the server's user.`,
	}
	cmd.AddCommand(newRuntimeInstallCommand(), newRuntimeDownloadCommand(), newRuntimeListCommand(), newRuntimeRemoveCommand())
	return cmd
}

// onlyPython accepts the name of the one runtime that there is.
func onlyPython(_ *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] != "python" {
		return usagef("name the runtime, which is python")
	}
	return nil
}

func newRuntimeInstallCommand() *cobra.Command {
	var (
		from, configFile string
		noCompile        bool
	)
	cmd := &cobra.Command{
		Use:   "install python",
		Short: "Download Python with pip, or take it from a file, and compile it",
		Args:  onlyPython, ValidArgs: []string{"python"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd)
			defer stop()
			if _, err := os.Stat(from); from != "" && err != nil {
				return err
			}
			c, err := config.Load(configFile)
			if err != nil {
				return err
			}
			// The meter says what is under way, and a failure is the command's own to report.
			c.Sandbox.Python.Logger = slog.New(slog.DiscardHandler)
			meter, installer := pythonMeter{newTransferMeter(cmd, "Downloading Python:")}, pythonpack.New(c.Sandbox.Python)
			_, err = installer.Install(ctx, from, meter.show)
			meter.end(err == nil)
			if err == nil && !noCompile {
				err = app.PreparePython(ctx, c, c.Sandbox.Python.Logger, func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), line) })
			}
			if err != nil {
				return pythonpack.Advise(err)
			}
			status, _ := installer.Status() // Install has refused any wheel that this would.
			fmt.Fprintf(cmd.OutOrStdout(), "Python %s is installed in %s\n", pythonpack.Version, status.Dir)
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the `FILE` that \"runtime download\" wrote, or a folder of its wheels")
	cmd.Flags().BoolVar(&noCompile, "no-compile", false, "leave compiling to the first use")
	cmd.Flags().StringVar(&configFile, "config", "", "configuration `FILE` (default config.yaml, if there is one)")
	return cmd
}

func newRuntimeDownloadCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "download python",
		Short: "Download Python to a file, to install on any machine with no pip or no network",
		Args:  onlyPython, ValidArgs: []string{"python"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd)
			defer stop()
			meter := pythonMeter{newTransferMeter(cmd, "Downloading Python:")}
			err := pythonpack.Download(ctx, file, meter.show)
			meter.end(err == nil)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), file)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&file, "output", "o", pythonpack.FileName, "the `FILE` to write")
	return cmd
}

func newRuntimeListCommand() *cobra.Command {
	var configFile string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Say whether Python is installed, and where",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(configFile)
			if err != nil {
				return err
			}
			c.Sandbox.Python.Logger = newLogger(cmd)
			status, err := pythonpack.New(c.Sandbox.Python).Status()
			fmt.Fprintf(cmd.OutOrStdout(), "python %s: %s\n", pythonpack.Version, status.Text)
			if status.Bytes > 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "%s in %s\n", humanize.IBytes(uint64(status.Bytes)), status.Dir)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "configuration `FILE` (default config.yaml, if there is one)")
	return cmd
}

func newRuntimeRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove python",
		Short: "Delete Python and its compiled code, those of other releases too",
		Args:  onlyPython, ValidArgs: []string{"python"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd)
			defer stop()
			freed, err := pythonpack.New(pythonpack.Options{}).Remove(ctx)
			switch {
			case err != nil:
			case freed == 0:
				fmt.Fprintln(cmd.OutOrStdout(), "Python is not installed")
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Python is removed, which freed %s\n", humanize.IBytes(uint64(freed)))
			}
			return err
		},
	}
}

// pythonMeter shows the download as a transfer, and each later stage as a line.
type pythonMeter struct{ *transferMeter }

func (m pythonMeter) show(p pythonpack.Progress) {
	if p.Stage == pythonpack.Downloading {
		m.update(p.Done, p.Total)
		return
	}
	m.end(true)
	fmt.Fprintln(m.out, p)
}

// end closes the download's line, if it has one. The last look at a whole download came before its end.
func (m pythonMeter) end(isWhole bool) {
	if isWhole {
		m.done = m.total
	}
	m.finish()
	m.done, m.total = 0, 0
}

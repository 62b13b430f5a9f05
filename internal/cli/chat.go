package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPipedMessage = 1 << 20

type chatCommand struct {
	serverFlags
	plugins, uploads      []string
	resume                string
	retry, compact, gauge bool
	turn                  chatTurn
}

func newChatCommand() *cobra.Command {
	var c chatCommand
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Talk to the agent in the terminal",
		Long: `Talk to the agent: one turn if there is a MESSAGE, and otherwise a conversation.
With no MESSAGE and no terminal, or with "-", the message is standard input.

The agent's words go to standard output and its activity to standard error. When
output is piped, it is the final reply alone. Ctrl-C stops a turn. If a server holds
the data folder, the turn runs there, with the server's models and plugins.

The exit status is 0 only for a whole reply. It is 3 for one that was cut off, 4 if a content
filter stopped it, 5 if the model declined, 6 if it was empty, and 1 for any failure.`,
		Example: `  deerflow chat --config examples/demo.yaml --plugin examples/notes "How many notes do I have?"`,
		RunE:    c.run,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&c.plugins, "plugin", nil, "also load this `BUNDLE` or source folder, with no grants (repeatable)")
	flags.StringArrayVar(&c.uploads, "upload", nil, "attach a `FILE` to the first message (repeatable)")
	flags.StringVar(&c.turn.Thread, "thread", "", "continue or start the thread with this `ID` (default a new one)")
	flags.StringVar(&c.turn.User, "user", localUser, "act as this user `ID`, or as the account with this email address")
	flags.StringVar(&c.turn.Model, "model", "", "`NAME` of a configured model (default the first)")
	flags.StringVar(&c.turn.Agent, "agent", "", "`NAME` of a named agent")
	flags.BoolVar(&c.turn.Plan, "plan", false, "let the agent keep a to-do list")
	flags.BoolVar(&c.turn.Subagents, "subagents", false, "let the agent hand work to subagents")
	flags.StringVar(&c.resume, "resume", "", "give the `ANSWER` that --thread is waiting for: yes, no, JSON or text")
	flags.BoolVar(&c.retry, "retry", false, "write the last reply of --thread again, if it was not finished")
	flags.BoolVar(&c.compact, "compact", false, "summarise --thread for the model now")
	flags.BoolVar(&c.gauge, "context", false, "show how much of the model's context window --thread fills")
	return cmd
}

// request gives what is asked for in place of a message, if anything but an answer is.
func (c *chatCommand) request(args []string) (request chatRequest, err error) {
	var given []string
	for name, on := range map[chatRequest]bool{chatRetry: c.retry, chatCompact: c.compact, chatGauge: c.gauge} {
		if on {
			request, given = name, append(given, "--"+string(name))
		}
	}
	if c.resume != "" {
		given = append(given, "--resume")
	}
	switch slices.Sort(given); {
	case len(given) > 1:
		return "", usagef("give only one of %s", strings.Join(given, ", "))
	case len(given) == 1 && (len(args) > 0 || len(c.uploads) > 0 || c.turn.Thread == ""):
		return "", usagef("%s needs --thread, and takes no message or upload", given[0])
	}
	return request, nil
}

func (c *chatCommand) run(cmd *cobra.Command, args []string) (err error) {
	request, err := c.request(args)
	if err != nil {
		return err
	}
	var answer json.RawMessage
	if c.resume != "" {
		answer = chatAnswer(c.resume)
	}
	attended := onTerminal(cmd.InOrStdin()) && onTerminal(cmd.ErrOrStderr())
	needsMessage := answer == nil && request == ""
	interactive := attended && len(args) == 0 && needsMessage
	var message string
	if !interactive && needsMessage {
		if message, err = chatMessage(args, cmd.InOrStdin()); err != nil {
			return err
		}
	}

	session := &chatSession{next: c.turn, view: newChatView(cmd.OutOrStdout(), cmd.ErrOrStderr())}
	session.next.Thread, session.next.Unattended = cmp.Or(c.turn.Thread, uuid.NewString()), !attended
	for _, path := range c.uploads {
		if err := session.attach(path); err != nil {
			return err
		}
	}
	host, err := c.openHost(cmd, session.view)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.close()) }()
	session.run = host.run

	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer stop()
	if attended {
		editor := new(chatEditor)
		defer editor.close()
		session.ask = editor.read
	}
	if interactive {
		return session.interact(ctx)
	}
	if request != "" {
		err = session.request(ctx, request)
	} else {
		err = session.send(ctx, message, answer)
	}
	if _, unfinished := errors.AsType[unfinishedError](err); unfinished {
		return fmt.Errorf("%w\nTry again with --thread %s --retry, or send that thread another message", err, session.used)
	} else if err != nil {
		return err
	}
	if c.turn.Thread == "" && attended {
		session.farewell()
	}
	return nil
}

// chatMessage gives the message of a single turn.
func chatMessage(args []string, stdin io.Reader) (string, error) {
	message := strings.Join(args, " ")
	if len(args) == 0 || message == "-" {
		text := transform.NewReader(stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
		data, err := io.ReadAll(io.LimitReader(text, maxPipedMessage+1))
		if err != nil {
			return "", fmt.Errorf("reading the message: %w", err)
		}
		if len(data) > maxPipedMessage {
			return "", errors.New("the message is larger than 1 MiB; attach it with --upload")
		}
		message = strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	}
	if strings.TrimSpace(message) == "" {
		return "", usagef("the message is empty; give one as an argument or on standard input")
	}
	return message, nil
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"mvdan.cc/sh/v3/shell"

	"github.com/deerflow-wasm/deerflow/agent"
)

const chatHelp = `/upload FILE  attach a file to your next message
/retry        write the last reply again, if it was not finished
/context      show how full the model's context window is
/compact      summarise the thread for the model now
/new          start another thread
/exit         leave (or Ctrl-D)
Ctrl-C stops a reply. Begin a message with // to send one that begins with /.`

var errTurnCancelled = errors.New("the turn was cancelled")

// unfinishedError is a turn whose last reply is not whole.
type unfinishedError struct {
	ending agent.Ending
	text   string
}

func (e unfinishedError) Error() string { return e.text }

// exitStatus lets a script tell the endings apart. A model that failed is 1, like any other failure.
func (e unfinishedError) exitStatus() int {
	return cmp.Or(map[agent.Ending]int{agent.EndingCut: 3, agent.EndingFiltered: 4, agent.EndingRefused: 5, agent.EndingEmpty: 6}[e.ending], 1)
}

// chatSession is a person's side of a conversation.
type chatSession struct {
	next chatTurn // the settings, and the files that wait for a message
	used string   // the thread of the last turn
	run  func(context.Context, chatTurn, func(chatEvent))
	view *chatView
	// ask reads a line, and is nil if nobody is there to type one.
	ask func(ctx context.Context, prompt string) (string, error)
}

// interact reads messages until the person leaves.
func (s *chatSession) interact(ctx context.Context) error {
	s.view.note("Thread %s. /help lists the commands.", s.next.Thread)
	for ctx.Err() == nil {
		line, err := s.ask(ctx, "> ")
		command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case errors.Is(err, errLineAbandoned):
			if line == "" {
				s.view.note("Ctrl-D or /exit leaves.")
			}
			continue
		case errors.Is(err, io.EOF), command == "/exit", command == "/quit":
			s.farewell()
			return nil
		case err != nil:
			return err
		case command == "":
		case command == "/help":
			s.view.note(chatHelp)
		case command == "/new":
			s.next.Thread, s.next.Files = uuid.NewString(), nil
			s.view.note("Thread %s.", s.next.Thread)
		case command == "/upload":
			err = s.attach(typedPath(argument))
			if err == nil {
				s.view.note("It will go with your next message.")
			}
		case command == "/retry", command == "/context", command == "/compact":
			err = s.request(ctx, chatRequest(command[1:]))
		case strings.HasPrefix(command, "//"):
			err = s.send(ctx, strings.Replace(line, "/", "", 1), nil)
		case strings.LastIndex(command, "/") == 0:
			s.view.note("There is no command %s.\n%s", command, chatHelp)
		default:
			err = s.send(ctx, line, nil)
		}
		if err != nil {
			s.view.note("%v", err)
		}
		if _, unfinished := errors.AsType[unfinishedError](err); unfinished {
			s.view.note("/retry tries again, or send another message.")
		}
	}
	return nil
}

func (s *chatSession) farewell() {
	if s.used == s.next.Thread {
		s.view.note("Continue with --thread %s", s.used)
	}
}

// typedPath undoes what a terminal adds when a file is dropped on it.
func typedPath(text string) string {
	text = strings.TrimSpace(text)
	if _, err := os.Stat(text); err == nil || filepath.Separator != '/' {
		return strings.Trim(text, `"`)
	}
	if words, err := shell.Fields(text, nil); err == nil && len(words) == 1 {
		return words[0]
	}
	return text
}

func (s *chatSession) attach(path string) error {
	if info, err := os.Stat(path); err != nil {
		return fmt.Errorf("upload: %w", err)
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("upload: %s is not a regular file", path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		s.next.Files = append(s.next.Files, path)
	}
	return err
}

// send runs a turn, from a message or from an answer.
func (s *chatSession) send(ctx context.Context, message string, answer json.RawMessage) error {
	turn := s.next
	turn.Message, turn.Answer, s.next.Files = message, answer, nil
	return s.complete(ctx, turn)
}

func (s *chatSession) request(ctx context.Context, request chatRequest) error {
	turn := s.next
	turn.Request, turn.Files = request, nil
	return s.complete(ctx, turn)
}

// complete runs a turn, and puts each decision that comes up to the person.
func (s *chatSession) complete(ctx context.Context, turn chatTurn) error {
	s.used = turn.Thread
	for {
		last, err := s.follow(ctx, turn)
		switch {
		case err != nil:
			return err
		case last.Explanation != "" && !s.view.live: // on a terminal it has been shown as text
			return unfinishedError{last.Ending, last.Ending.Cause() + ": " + inert(last.Explanation)}
		case last.Kind == chatUnfinished:
			return unfinishedError{last.Ending, last.Ending.Cause()}
		case last.Kind == chatFailed:
			return errors.New(inert(last.Text))
		case last.Kind == chatReply:
			return nil
		}
		s.view.note("The agent needs your decision:\n%s", last.Text)
		waiting := fmt.Errorf("the turn is waiting; answer with --thread %s --resume yes|no|TEXT", turn.Thread)
		line, prompt := "", "yes, no, or another answer> "
		if last.Host != "" {
			prompt = "yes, host, no, or another answer> "
		}
		for strings.TrimSpace(line) == "" {
			if s.ask == nil {
				return waiting
			}
			line, err = s.ask(ctx, prompt)
			if err != nil {
				return waiting
			}
		}
		turn.Message, turn.Files, turn.Answer = "", nil, chatAnswer(line)
	}
}

// follow shows a turn until it ends or Ctrl-C stops it, and returns its last event.
func (s *chatSession) follow(ctx context.Context, turn chatTurn) (last chatEvent, err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the program
	s.run(ctx, turn, func(e chatEvent) {
		last = e
		s.view.show(e)
	})
	s.view.endLine()
	if last.Kind == chatFailed && ctx.Err() != nil {
		return last, errTurnCancelled
	}
	return last, nil
}

// chatAnswer reads yes and no as booleans, JSON as itself, and all else as text.
func chatAnswer(typed string) json.RawMessage {
	typed = strings.TrimSpace(typed)
	switch strings.ToLower(typed) {
	case "y", "yes":
		typed = "true"
	case "n", "no":
		typed = "false"
	case "host":
		typed = "host"
	}
	if json.Valid([]byte(typed)) {
		return json.RawMessage(typed)
	}
	text, _ := json.Marshal(typed)
	return text
}

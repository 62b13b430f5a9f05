package middleware

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

func fromPerson(m agent.Message) bool { return m.Role == agent.RoleHuman && !m.Hidden }

// currentQuestion returns the index of the last message that a person wrote, or -1.
func currentQuestion(messages []agent.Message) int {
	for i, m := range slices.Backward(messages) {
		if fromPerson(m) {
			return i
		}
	}
	return -1
}

// note is a message to the model from the chain. It has a person's role because a
// provider takes only one system message.
func note(name, text string) agent.Message {
	return agent.Message{Role: agent.RoleHuman, Name: name, Text: text, Hidden: true}
}

func denial(text string) agent.Result { return agent.Result{Text: "Error: " + text, IsError: true} }

// passesThrough reports whether err steers or cancels the run, and so is not to be handled.
func passesThrough(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, agent.ErrStop) || errors.Is(err, agent.ErrSuspended)
}

// askAside puts a question to a model outside the conversation. Nothing of it is streamed.
func askAside(ctx context.Context, model agent.Model, instructions, material string) (string, error) {
	reply, err := model.Generate(ctx, agent.Request{System: instructions, Messages: []agent.Message{agent.Human(material)}}, nil)
	// The start of a reply that was cut is of use. A refusal is no answer.
	reply.Role = agent.RoleAI
	if err == nil && reply.Ending() != agent.EndingFinished && (reply.Ending() != agent.EndingCut || reply.Text == "") {
		err = &agent.ModelError{Code: string(reply.Ending()), Message: reply.Ending().Cause()}
	}
	return strings.TrimSpace(reply.Text), err
}

package internalapi

import "context"

type threadKey struct{}

// WithThread marks a context with the user that its work is for, and their conversation if there is one.
// That is how a request to a model is known to be theirs: for their hooks, and for the count of their tokens.
func WithThread(ctx context.Context, userID, threadID string) context.Context {
	return context.WithValue(ctx, threadKey{}, [2]string{userID, threadID})
}

// ThreadOf gives that conversation, or empty strings.
func ThreadOf(ctx context.Context) (userID, threadID string) {
	key, _ := ctx.Value(threadKey{}).([2]string)
	return key[0], key[1]
}

package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

func newUserCommand() *cobra.Command {
	var (
		flags     serverFlags
		request   accountRequest
		fromStdin bool
	)
	run := func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			request.Email = args[0]
		}
		if cmd.Flags().Lookup("password-stdin") != nil {
			if request.Password, err = readPassword(cmd, fromStdin); err != nil {
				return err
			}
		}
		return flags.runAccountTask(cmd, request)
	}
	add := &cobra.Command{Use: "add EMAIL", Short: "Add an account, and print its id", Args: cobra.ExactArgs(1), RunE: run}
	add.Flags().BoolVar(&request.Admin, "admin", false, "make the user an administrator")
	passwd := &cobra.Command{Use: "passwd EMAIL", Short: "Set a password, and sign the user's browsers out", Args: cobra.ExactArgs(1), RunE: run}
	for _, cmd := range []*cobra.Command{add, passwd} {
		cmd.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from the first line of standard input")
	}

	user := &cobra.Command{Use: "user", Short: "Manage accounts"}
	flags.register(user)
	user.AddCommand(add, passwd,
		&cobra.Command{Use: "list", Short: "List the accounts", Args: cobra.NoArgs, RunE: run},
		&cobra.Command{Use: "signout EMAIL", Short: "End a user's sessions, and revoke their tokens", Args: cobra.ExactArgs(1), RunE: run},
		&cobra.Command{Use: "remove EMAIL", Short: "Remove an account, with its threads, files, memory and plugin data", Args: cobra.ExactArgs(1), RunE: run},
	)
	return user
}

func addUser(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	user, err := accounts.AddUser(ctx, r.Email, r.Password, r.Admin)
	return user.ID + "\n", err
}

func setPassword(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	return "", accounts.SetPassword(ctx, r.Email, r.Password)
}

func signOutUser(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	return "", accounts.RevokeAll(ctx, r.Email)
}

func removeUser(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	return "", accounts.RemoveUser(ctx, r.Email)
}

func listUsers(ctx context.Context, accounts *auth.Accounts, _ accountRequest) (string, error) {
	users, err := accounts.Users(ctx)
	rows := []string{"EMAIL\tROLE\tID\tCREATED"}
	for _, user := range users {
		role := "user"
		if user.Admin {
			role = "admin"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", user.Email, role, user.ID, user.CreatedAt.Format(time.RFC3339)))
	}
	return table(rows), err
}

// table lines up rows whose cells are separated by tabs.
func table(rows []string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(rows, "\n"))
	_ = columns.Flush()
	return text.String()
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func newTokenCommand() *cobra.Command {
	var (
		flags   serverFlags
		expires string
		plugins []string
	)
	token := &cobra.Command{Use: "token", Short: "Manage bearer tokens"}
	flags.register(token)
	create := &cobra.Command{
		Use:     "create EMAIL",
		Short:   "Print a new token for a user; it cannot be shown again",
		Example: `  curl -H "Authorization: Bearer $(deerflow token create admin@example.com)" http://127.0.0.1:2026/api/plugins`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request := accountRequest{Email: args[0], Plugins: plugins}
			if expires == "never" {
				request.Expires = auth.Forever
			} else if expires != "" {
				if request.Expires, err = yamlfile.ParseDuration(expires); err != nil {
					return usagef("--expires %q is not a time such as 12h or 30d, or never", expires)
				}
			}
			return flags.runAccountTask(cmd, request)
		},
	}
	create.Flags().StringVar(&expires, "expires", "", "`TIME` that the token lasts, such as 30d, or never (default auth.token_lifetime, 90d)")
	create.Flags().StringArrayVar(&plugins, "plugin", nil, "limit the token to the actions of this `NAMESPACE`, or to one NAMESPACE/ACTION; may be repeated")
	token.AddCommand(create,
		&cobra.Command{
			Use:   "list",
			Short: "List the tokens, without their secrets",
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return flags.runAccountTask(cmd, accountRequest{})
			},
		},
		&cobra.Command{
			Use:   "revoke ID",
			Short: "Revoke the token with an id from the list",
			Args:  cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return flags.runAccountTask(cmd, accountRequest{ID: args[0]})
			},
		},
	)
	return token
}

func createToken(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	secret, _, err := accounts.CreateToken(ctx, r.Expires, r.Email, "", r.Plugins...)
	if errors.Is(err, record.ErrNotFound) {
		err = fmt.Errorf("%w; add the account with `deerflow user add`", err)
	}
	return secret + "\n", err
}

func revokeToken(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	err := accounts.RevokeToken(ctx, r.ID)
	if errors.Is(err, record.ErrNotFound) {
		// What was typed may be the secret itself, so it is not repeated.
		err = errors.New("no token has that id; `deerflow token list` shows them")
	}
	return "", err
}

func listTokens(ctx context.Context, accounts *auth.Accounts, _ accountRequest) (string, error) {
	tokens, err := accounts.Tokens(ctx)
	rows := []string{"ID\tEMAIL\tCREATED\tEXPIRES"}
	if slices.ContainsFunc(tokens, func(t record.Token) bool { return len(t.Plugins) > 0 }) {
		rows[0] += "\tONLY"
	}
	for _, token := range tokens {
		expires := "never"
		if !token.ExpiresAt.IsZero() {
			expires = token.ExpiresAt.Format(time.RFC3339)
		}
		row := fmt.Sprintf("%s\t%s\t%s\t%s\t%s", token.ID, token.Email, token.CreatedAt.Format(time.RFC3339), expires, strings.Join(token.Plugins, ","))
		rows = append(rows, row)
	}
	return table(rows), err
}

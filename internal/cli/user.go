package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func newUserCommand() *cobra.Command {
	var (
		flags     serverFlags
		request   accountRequest
		fromStdin bool
		expires   string
	)
	run := func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			request.Email = args[0]
		}
		if expires != "" {
			if request.Expires, err = yamlfile.ParseDuration(expires); err != nil || request.Expires <= 0 {
				return usagef("--expires %q is not a time such as 12h or 30d", expires)
			}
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
	invite := &cobra.Command{Use: "invite EMAIL", Short: "Print a link, which works once, by which someone makes their account", Args: cobra.ExactArgs(1), RunE: run}
	invite.Flags().BoolVar(&request.Admin, "admin", false, "make the user an administrator")
	invite.Flags().StringVar(&expires, "expires", "", "`TIME` that the link lasts (default 7d)")
	reset := &cobra.Command{Use: "reset EMAIL", Short: "Print a link, which works once, by which a user chooses a new password", Args: cobra.ExactArgs(1), RunE: run}
	reset.Flags().StringVar(&expires, "expires", "", "`TIME` that the link lasts (default 24h)")

	user := &cobra.Command{Use: "user", Short: "Manage accounts"}
	flags.register(user)
	user.AddCommand(add, passwd, invite, reset,
		&cobra.Command{Use: "list", Short: "List the accounts, with their use of disk and model tokens", Args: cobra.NoArgs, RunE: run},
		&cobra.Command{Use: "links", Short: "List the invitations and reset links that still work", Args: cobra.NoArgs, RunE: run},
		&cobra.Command{Use: "withdraw EMAIL", Short: "End the invitation or reset link for an address", Args: cobra.ExactArgs(1), RunE: run},
		&cobra.Command{Use: "promote EMAIL", Short: "Make a user an administrator", Args: cobra.ExactArgs(1), RunE: run},
		&cobra.Command{Use: "demote EMAIL", Short: "Make an administrator an ordinary user", Args: cobra.ExactArgs(1), RunE: run},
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

func inviteUser(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	path, _, err := accounts.Invite(ctx, r.Email, r.Admin, r.Expires)
	return r.site + path + "\n", err
}

func offerReset(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	user, err := accounts.UserByEmail(ctx, r.Email)
	if err != nil {
		return "", err
	}
	path, _, err := accounts.OfferReset(ctx, user, r.Expires)
	return r.site + path + "\n", err
}

func withdrawLink(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
	err := accounts.WithdrawLink(ctx, r.Email)
	if errors.Is(err, record.ErrNotFound) {
		err = errors.New("no link is for that address; `deerflow user links` shows them")
	}
	return "", err
}

func setRole(admin bool) func(context.Context, *auth.Accounts, accountRequest) (string, error) {
	return func(ctx context.Context, accounts *auth.Accounts, r accountRequest) (string, error) {
		user, err := accounts.UserByEmail(ctx, r.Email)
		if err != nil {
			return "", err
		}
		return "", accounts.SetAdmin(ctx, user, admin)
	}
}

func roleName(admin bool) string {
	if admin {
		return "admin"
	}
	return "user"
}

func listUsers(ctx context.Context, accounts *auth.Accounts, _ accountRequest) (string, error) {
	people, err := accounts.People(ctx)
	rows := []string{"EMAIL\tROLE\tID\tCREATED\tSIGN-IN\tDISK\tTOKENS-MONTH\tTOKENS-TOTAL"}
	for _, p := range people {
		signIn := "password"
		if p.Subject != "" {
			signIn = "sso"
		}
		disk := strings.ReplaceAll(humanize.IBytes(uint64(max(p.DiskBytes, 0))), " ", "") // so that a script can split at spaces
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%d\t%d", p.Email, roleName(p.Admin), p.ID, p.CreatedAt.Format(time.RFC3339),
			signIn, disk, p.ThisMonth.Input+p.ThisMonth.Output, p.Ever.Input+p.Ever.Output))
	}
	return table(rows), err
}

func listLinks(ctx context.Context, accounts *auth.Accounts, _ accountRequest) (string, error) {
	links, err := accounts.Links(ctx)
	rows := []string{"EMAIL\tGIVES\tEXPIRES"}
	for _, link := range links {
		gives := "new " + roleName(link.Admin)
		if link.UserID != "" {
			gives = "new password"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", link.Email, gives, link.ExpiresAt.Format(time.RFC3339)))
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

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/app/install"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

type removeCommand struct {
	serverFlags
	purge bool
}

func newRemoveCommand() *cobra.Command {
	var c removeCommand
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a plugin out of the configuration, and keep its data",
		Long: `Take a plugin's record out of the configuration, and delete the copy of its bundle
that install made. What it stored is kept, for when it is installed again. Its users'
jobs and webhook URLs end; to keep those too, use "plugin disable".

--purge also deletes what it stored, for every user. A running server is reloaded
first, so that the plugin can store no more. NAME may then be the namespace of a
plugin that was removed earlier.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completePluginName,
		RunE:              c.run,
	}
	c.register(cmd)
	cmd.Flags().BoolVar(&c.purge, "purge", false, "also delete all that the plugin stored, for ever")
	return cmd
}

func (c *removeCommand) run(cmd *cobra.Command, args []string) error {
	file, err := config.OpenPluginFile(c.config)
	if err != nil {
		return err
	}
	r, notFound := file.Find(args[0])
	if notFound != nil && (!c.purge || !errors.Is(notFound, config.ErrNoRecord)) {
		return notFound
	}
	if notFound != nil {
		r = config.Record{Index: -1}
		r.Namespace = args[0]
	}
	namespace := r.Namespace
	if c.purge {
		var tenure app.Tenure
		if namespace, tenure, err = c.dataToPurge(cmd.Context(), file, r); err != nil {
			return err
		}
		if notFound != nil && !tenure.Taken && tenure.Owner == (record.PluginOwner{}) {
			return fmt.Errorf("%w, and no data is stored under that namespace", notFound)
		}
	}
	if notFound == nil {
		if !c.purge {
			namespace, _ = namespaceOf(cmd.Context(), r) // while its bundle is still there
		}
		if err := file.Remove(r); err != nil {
			return err
		}
		if err := install.Discard(file, r); err != nil {
			tell(cmd, "The old bundle is left: %v", err)
		}
		tell(cmd, "Removed %s from %s.", r.Name, file.Path)
	}
	if !c.purge {
		c.endWork(cmd, file, r, namespace)
		tell(cmd, "Its data is kept; `deerflow plugin remove %s --purge` deletes it.", cmp.Or(namespace, "NAMESPACE"))
		tellToReload(cmd)
		return nil
	}
	if _, err := c.pluginTask(cmd.Context(), app.PluginRequest{Task: app.TaskPurge, Namespace: namespace}); err != nil {
		return fmt.Errorf("the data was not deleted: %w; see to that, then run `deerflow plugin remove %s --purge`", err, namespace)
	}
	tell(cmd, "Deleted the data of %s.", namespace)
	return nil
}

// endWork ends the jobs and webhooks in a removed record's namespace, unless another record has that too.
func (c *removeCommand) endWork(cmd *cobra.Command, file *config.PluginFile, r config.Record, namespace string) {
	if namespace == "" {
		tell(cmd, "Its namespace can't be learnt, so any jobs and webhook URLs are kept with its data.")
		return
	}
	if _, shared := otherRecord(cmd.Context(), file, r, namespace); shared {
		return
	}
	_, err := c.pluginTask(cmd.Context(), app.PluginRequest{Task: app.TaskEnd, Namespace: namespace})
	if err != nil && !errors.Is(err, app.ErrNoDatabase) {
		tell(cmd, "Any jobs and webhook URLs are kept with its data, since they could not be ended: %v", err)
	}
}

// otherRecord finds a record other than r that has a namespace.
func otherRecord(ctx context.Context, file *config.PluginFile, r config.Record, namespace string) (config.Record, bool) {
	for _, other := range file.Records {
		if other.Index == r.Index || other.Python != "" {
			continue
		}
		if theirs, _ := namespaceOf(ctx, other); theirs == namespace {
			return other, true
		}
	}
	return config.Record{}, false
}

// dataToPurge finds the namespace of a record, and makes sure that its data can be
// reached and is no other record's, while nothing has been changed yet.
func (c *removeCommand) dataToPurge(ctx context.Context, file *config.PluginFile, r config.Record) (string, app.Tenure, error) {
	namespace, err := namespaceOf(ctx, r)
	if err != nil {
		return "", app.Tenure{}, fmt.Errorf("the namespace of %s can't be learnt, so remove it without --purge and then purge its namespace: %w", r.Name, err)
	}
	if other, shared := otherRecord(ctx, file, r, namespace); shared {
		return "", app.Tenure{}, fmt.Errorf("%s:%d: %s has the namespace %s, and so that data; remove that plugin by its name", file.Path, other.Line, other.Name, namespace)
	}
	reply, err := c.pluginTask(ctx, app.PluginRequest{Task: app.TaskTenure, Namespace: namespace})
	return namespace, reply.Tenure, err
}

func namespaceOf(ctx context.Context, r config.Record) (string, error) {
	if r.Index < 0 || r.Namespace != "" {
		return r.Namespace, nil
	}
	p, err := install.TryRecord(ctx, r)
	if err != nil {
		return "", err
	}
	return p.Contribution().Namespace, nil
}

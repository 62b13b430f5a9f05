package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/distribution"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func newPushCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var client distribution.Client
	cmd := &cobra.Command{
		Use:   "push BUNDLE REFERENCE",
		Short: "Upload a bundle to an OCI registry, and print its exact reference",
		Long: `Check that a bundle loads, and upload it to an OCI registry, with the credentials
of "docker login". A folder is packed first. With no tag, the tag is latest.`,
		Example: "  deerflow plugin push acme.notes.zip oci://registry.example.com/acme/notes:1.0.0",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !distribution.IsReference(args[1]) {
				return usagef("%q is not a place in a registry, such as oci://registry.example.com/team/name:1.0.0, in lower case", args[1])
			}
			source, err := pluginConfig.builtSource(cmd, args[0])
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			artifact, err := artifactOf(ctx, source)
			if err != nil {
				return err
			}
			meter := newTransferMeter(cmd, "Uploaded")
			client.Progress = meter.update
			reference, err := client.Push(ctx, args[1], artifact)
			meter.finish()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), reference)
			return err
		},
	}
	pluginConfig.register(cmd)
	cmd.Flags().BoolVar(&client.PlainHTTP, "plain-http", false, "reach a registry on another machine without TLS")
	return cmd
}

// artifactOf leaves a file's bytes as they are, so that its digest stays the same.
func artifactOf(ctx context.Context, source runtime.Source) (a distribution.Artifact, err error) {
	files, c, err := offline.FilesToPack(ctx, source)
	if err != nil {
		return a, err
	}
	a = distribution.Artifact{Name: c.Namespace + ".zip", Title: c.Title, Description: c.Description, Version: c.Version}
	if offline.IsFolder(source.Path) {
		a.Data, err = files.Zip()
		return a, err
	}
	if offline.IsModuleName(source.Path) {
		a.Name = c.Paths[0]
	}
	a.Data, err = bundle.ReadPacked(source.Path)
	return a, err
}

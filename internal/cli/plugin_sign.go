package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	defaultKeyName = "signing"
	maxKeyBytes    = 16 << 10
)

func newKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [NAME]",
		Short: "Make a key to sign plugins with, and print its public half",
		Long: `Make an Ed25519 key. NAME.key is the secret half, which sign takes. NAME.pub is the
public half, which a server lists under trusted_keys. NAME is "signing" by default.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := defaultKeyName
			if len(args) > 0 {
				name = strings.TrimSuffix(args[0], ".key")
			}
			public, private, err := ed25519.GenerateKey(nil)
			if err != nil {
				return err
			}
			encoded, err := x509.MarshalPKCS8PrivateKey(private)
			if err != nil {
				return err
			}
			if err := writeNewKey(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600); err != nil {
				return err
			}
			line := bundle.FormatKey(public) + "\n"
			if err := writeNewKey(name+".pub", []byte(line), 0o644); err != nil {
				return errors.Join(err, os.Remove(name+".key"))
			}
			tell(cmd, "Keep %s.key secret, and out of version control. Servers list %[1]s.pub under trusted_keys.", name)
			_, err = io.WriteString(cmd.OutOrStdout(), line)
			return err
		},
	}
}

func writeNewKey(path string, text []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never overwritten; give another NAME", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func newSignCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var keyFile, out string
	cmd := &cobra.Command{
		Use:   "sign BUNDLE",
		Short: "Sign a bundle, and print the zip's path",
		Long: `Sign the digests of all of a bundle's files, in place of any earlier signature.

A zip is signed where it is. A folder or a bare module is packed first, and left as it was.`,
		Example: `  deerflow plugin sign acme.notes.zip --key ~/keys/acme.key
  printenv SIGNING_KEY | deerflow plugin sign acme.notes.zip --key -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := readSigningKey(cmd, keyFile)
			if err != nil {
				return err
			}
			source, err := pluginConfig.builtSource(cmd, args[0])
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			files, usualPath, err := filesToSign(ctx, source)
			if err != nil {
				return err
			}
			for name, content := range files {
				if key.Equal(parseSigningKey(content)) {
					return fmt.Errorf("%s holds the secret key, as %.200q; make the zip with `deerflow plugin pack`, which leaves keys out", args[0], name)
				}
			}
			if err := files.Sign(key); err != nil {
				return err
			}
			tell(cmd, "Signed with %s", bundle.FormatKey(key.Public().(ed25519.PublicKey)))
			return writeZip(cmd, cmp.Or(out, usualPath), files)
		},
	}
	pluginConfig.register(cmd)
	cmd.Flags().StringVar(&keyFile, "key", defaultKeyName+".key", "`FILE` with the secret key, or - for standard input")
	cmd.Flags().StringVarP(&out, "output", "o", "", "`FILE` to write (default: the zip itself, or NAMESPACE.zip)")
	return cmd
}

// filesToSign runs none of a zip's code, so the machine that has the key need not.
func filesToSign(ctx context.Context, source runtime.Source) (_ bundle.Files, usualPath string, _ error) {
	if !offline.IsFolder(source.Path) && !offline.IsModuleName(source.Path) {
		files, err := bundle.ReadFiles(source.Path)
		if err == nil {
			_, err = files.Open()
		}
		return files, source.Path, err
	}
	files, c, err := offline.FilesToPack(ctx, source)
	if problem, ok := errors.AsType[*bundle.Problem](err); ok && problem.Rule == bundle.RuleSignature.ID {
		return nil, "", fmt.Errorf("%s is an old signature that no longer fits the folder; delete it first", filepath.Join(source.Path, bundle.SignatureFile))
	} else if err != nil {
		return nil, "", err
	}
	return files, c.Namespace + ".zip", nil
}

// readSigningKey reads PKCS #8 in PEM, which keygen and OpenSSL both write.
func readSigningKey(cmd *cobra.Command, path string) (ed25519.PrivateKey, error) {
	from, name := cmd.InOrStdin(), "standard input"
	if strings.Contains(path, "PRIVATE KEY") { // which no error may repeat
		return nil, usagef("--key takes a file's name; to give the key itself, pipe it to --key -")
	} else if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%w; name the key with --key, or make one with `deerflow plugin keygen`", err)
		}
		defer file.Close()
		from, name = file, path
	}
	text, err := io.ReadAll(io.LimitReader(asText(from), maxKeyBytes))
	if err != nil {
		return nil, err
	}
	if key := parseSigningKey(text); key != nil {
		return key, nil
	}
	return nil, fmt.Errorf("%s holds no secret Ed25519 key in unencrypted PEM; give the .key file that `deerflow plugin keygen` made", name)
}

// parseSigningKey gives nil for text that is no such key.
func parseSigningKey(text []byte) (key ed25519.PrivateKey) {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		key, _ = parsed.(ed25519.PrivateKey)
	}
	return key
}

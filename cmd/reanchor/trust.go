package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "trust",
		Short:   "Let this project's configuration, as it is now, run commands and loosen the guard",
		Example: "  reanchor trust\n  reanchor trust --remove",
		Args:    cobra.NoArgs,
	}
	remove := cmd.Flags().Bool("remove", false, "take the trust back")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := store.RequirePerson(); err != nil {
			return failure{err}
		}
		dir, err := store.WorkingDir()
		if err != nil {
			return err
		}
		paths, found := config.Trustable(store.Worktree(dir)), false
		for _, path := range paths {
			if *remove {
				found, err = true, errors.Join(err, config.Distrust(path))
				continue
			}
			content, failed := config.Trust(path)
			if failed == nil {
				found = true
				fmt.Fprint(cmd.OutOrStdout(), redact.Plain(fmt.Sprintf("Trusted until it changes: %s\n\n%s\n", path, content)))
			} else if !errors.Is(failed, fs.ErrNotExist) {
				return failure{failed}
			}
		}
		if !found {
			return failure{fmt.Errorf("there is nothing to trust: %s does not exist", paths[0])}
		}
		return err
	}
	return cmd
}

package git

import "context"

// FilesBetween lists the files that differ between two commits.
func (r Repo) FilesBetween(ctx context.Context, from, to string) ([]string, error) {
	if from == to || from == "" || to == "" {
		return nil, nil
	}
	out, err := r.runner().output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", from, to, "--")
	return splitNUL(out), err
}

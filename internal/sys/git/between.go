package git

import "context"

// Between lists the files that differ between two commits.
func (r Repo) Between(ctx context.Context, from, to string) ([]string, error) {
	if from == to || from == "" || to == "" {
		return nil, nil
	}
	out, err := r.runner().output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", from, to, "--")
	return splitNUL(out), err
}

package classify

// versionControl covers forges, git's extensions and other version control. Git itself is in git.go.
var versionControl = [...]row{
	{
		names: "gh", verbDepth: 3, targetFlags: "--repo|-R",
		harmless: "auth|config|alias|extension|ext|completion|search|browse|status|copilot|attestation, repo clone|set-default, pr|mr checkout|checks",
		publish:  "release create|upload|edit",
		push:     "pr|mr create|new|merge|update-branch|accept, repo sync, repo create --push",
		mutate:   "pr|mr|issue review|ready|note|pin|unpin|develop, workflow|ci|pipeline run, label clone, project item-add|item-create|item-edit|item-archive|field-create",
	},
	{names: "hub", push: "push|pull-request|merge", publish: "release create", delete: "delete", commit: "commit"},
	{names: "tea", verbDepth: 2, push: "pr|pulls create|merge", publish: "release|releases create"},
	{names: "git-lfs", push: "push"},
	{names: "git-subtree", push: "push", commit: "add|merge|pull"},
	{names: "git-svn git-p4", push: "dcommit|submit"},
	{names: "git-send-email git-review", push: "..."},
	{names: "git-flow", push: "* publish", commit: "* finish"},
	{names: "jj", push: "git push", commit: "commit|ci|describe|desc|squash|split", delete: "abandon|restore, bookmark delete"},
	{names: "hg sl", push: "push, pr submit", commit: "commit|ci|tag|graft|backout|amend", delete: "strip|purge|revert, update|up|goto -C|--clean"},
	{names: "svn", push: "commit|ci|import", delete: "revert, delete|rm *://*", mutate: "copy|cp|mkdir ... *://*"},
	{names: "gt", push: "submit|ss|merge, stack|branch|downstack submit", commit: "create|modify, commit create|amend"},
	{names: "p4 fossil bzr dolt dvc", push: "submit|push", commit: "commit"},
	{names: "cz git-cz", commit: "commit|c|bump, ."},
	{names: "standard-version commit-and-tag-version", commit: "..."},
}

package manual

// meanings describes each key of config.Config. A test checks that the keys agree.
var meanings = map[string]string{
	"pins":       "Rules that every brief carries.",
	"pty":        "When the agent gets a terminal of its own.",
	"exclude":    "Paths that are named but never shown, in `.gitignore` syntax.",
	"include":    "Paths to show although they look secret or generated. `exclude`, the agents' ignore files and git's filters win.",
	"detach_key": "The key that leaves an attached screen: `none`, or `ctrl-` and then `\\`, `]`, `^`, `_` or a letter other than h, i, j and m.",

	"restart":      "When to restart the agent. `auto` is `on-failure` for one that can be resumed.",
	"max_restarts": "Give up after this many restarts without progress.",
	"max_wait":     "The longest wait for a usage limit or an outage.",
	"stall":        "Step in after this long without progress; 0 for never. If unset, 30m for an unattended run.",
	"dialog_wait":  "Decline a dialog that has blocked an unattended run for this long; 0 for never.",
	"linger":       "How long `claude -p` may wait for its own server.",

	"until":      "Keep the agent going until this command passes.",
	"fresh":      "Give each round a new session, and move to one before the context is full.",
	"max_rounds": "End the run after this many rounds of `until`.",
	"timeout":    "End the run after this long.",
	"max_tokens": "End the run once the model has spent this many tokens.",
	"review":     "End with a fresh session that reviews the diff.",
	"planning":   "Patterns of the planning documents, in place of the usual ones.",

	"context":                     "The budget of a conversation's context.",
	"context.window":              "The size in tokens that pressure is measured against. If unset, the size at which the agent compacts.",
	"context.checkpoint_at":       "Where the agent is asked to write its notes.",
	"context.reset_at":            "Where a fresh session is suggested, or with `fresh` started.",
	"context.max_standing_tokens": "`audit` fails for an agent that loads more before any work; 0 for no limit.",

	"handoff":                  "How `.context/handoff.md` is written.",
	"handoff.mode":             "`yolo` writes without showing the draft.",
	"handoff.auto_trigger":     "Draft a handoff when a launch ends with changes or notes.",
	"handoff.include_git_diff": "Give the counts of added and removed lines.",
	"handoff.max_key_files":    "The most key files to list.",

	"reap":      "At the end, also end what the agent left running.",
	"notify":    "Commands, webhook URLs or `terminal`, to be told of the run.",
	"keep_runs": "How many runs are kept; 0 for no bound.",
	"keep_for":  "How long a run is kept after its last event; 0 for no bound.",

	"checkpoints":             "Whether copies of uncommitted work are saved.",
	"checkpoint_limits":       "The disk space that they may take.",
	"checkpoint_limits.file":  "The size of the largest file that is saved.",
	"checkpoint_limits.run":   "The space for one run's checkpoints.",
	"checkpoint_limits.store": "The space for those of all runs.",

	"guard":           "The approval guard. Under `strict` only explicit approvals count.",
	"allow":           "Approvals that stand through every reset.",
	"protect":         "Paths that the agent must not change, as globs.",
	"forbid":          "Actions that are denied from the first turn.",
	"rules":           "Further commands for the guard to recognise.",
	"rules[].command": "The command's leading words; globs work.",
	"rules[].action":  "The action that it counts as.",
	"rules[].unless":  "Flags that make it harmless.",

	"gate":           "The completion gate.",
	"verify":         "A command that must pass before the agent may stop.",
	"verify_timeout": "The time limit of `verify` and `until`.",

	"check":                     "What `reanchor check` finds.",
	"check.ignore":              "Globs of files that are listed but not judged.",
	"check.disable":             "Kinds of finding to leave out.",
	"check.max_file_size":       "The size past which a file is a finding. If unset, 1MB.",
	"check.script_timeout":      "The time limit of the repository's `scripts/completion-check`, in hours or less. If unset, 2m.",
	"check.patterns":            "Your own things to find in added lines.",
	"check.patterns[].match":    "A regular expression in Go's syntax.",
	"check.patterns[].message":  "What the finding says.",
	"check.patterns[].severity": "If unset, `note`.",
	"check.patterns[].paths":    "Globs of the files to look in. If unset, every file.",

	"surfaces":          "Sensitive parts of the project.",
	"surfaces[].name":   "What the surface is called.",
	"surfaces[].paths":  "Globs of its files.",
	"surfaces[].risk":   "If unset, the words of each path decide.",
	"surfaces[].reopen": "Documents and skills to reread when it is touched.",
	"surfaces[].check":  "Its wider check, which is proposed and never run.",
}

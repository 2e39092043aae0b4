package manual

// meanings describes each key of config.Config. A test checks that the keys agree.
var meanings = map[string]string{
	"pins":       "Rules of yours that every brief repeats.",
	"pty":        "When the agent gets its own pseudo-terminal. `auto` gives it one if standard input and output are both terminals.",
	"exclude":    "Paths whose contents reanchor never shows, in `.gitignore` syntax.",
	"include":    "Paths to show even though they look secret or generated. This does not override `exclude`, an agent's ignore file or a git filter.",
	"detach_key": "The key that detaches you from a run: `none`, or `ctrl-` followed by `\\`, `]`, `^`, `_` or a letter other than h, i, j and m.",

	"restart":      "When to restart the agent. `auto` restarts it after a failure if its session can be resumed.",
	"max_restarts": "Give up after this many restarts without progress.",
	"max_wait":     "The longest time to wait for a usage limit or an outage to end.",
	"stall":        "Intervene when the agent has shown no activity for this long; 0 turns that off. The default is 30m for an unattended run, and off otherwise.",
	"dialog_wait":  "Decline a dialog that has blocked an unattended run for this long; 0 turns that off.",
	"linger":       "How long a finished `claude -p` may wait for a server that it started, before reanchor ends the server.",

	"until":      "Keep the agent going until this command passes.",
	"fresh":      "Start a new session for each round, and before the context is full.",
	"max_rounds": "End the run after this many rounds of `until`.",
	"timeout":    "End the run after this long.",
	"max_tokens": "End the run once the model has used this many tokens.",
	"review":     "End with a new session that reviews the diff.",
	"planning":   "Globs of your planning documents. They replace the default places.",

	"context":                     "What to do as the agent's context fills up.",
	"context.window":              "The number of tokens that counts as a full context. The default is the size at which the agent compacts.",
	"context.checkpoint_at":       "How full the context is when the agent is asked to write notes. This is unrelated to checkpoints of files.",
	"context.reset_at":            "How full the context is when a new session is suggested, or with `fresh` started.",
	"context.max_standing_tokens": "`reanchor audit` fails if an agent loads more tokens than this at startup; 0 means no limit.",

	"handoff":                  "How `.context/handoff.md` is written.",
	"handoff.mode":             "`ask` shows you the draft first, and `yolo` writes the file without asking.",
	"handoff.auto_trigger":     "Draft a handoff when a launch ends with changes or notes.",
	"handoff.include_git_diff": "Include the numbers of added and removed lines.",
	"handoff.max_key_files":    "The largest number of files to list under Key Files.",

	"reap":      "When the run ends, also end the processes that the agent left running.",
	"notify":    "Where to send notifications: commands, webhook URLs or `terminal`.",
	"keep_runs": "How many runs to keep; 0 means no limit.",
	"keep_for":  "How long to keep a run after its last event; 0 means no limit.",

	"checkpoints":             "Whether copies of uncommitted work are saved.",
	"checkpoint_limits":       "The disk space that checkpoints may use.",
	"checkpoint_limits.file":  "The size of the largest file that is saved.",
	"checkpoint_limits.run":   "The space for one run's checkpoints.",
	"checkpoint_limits.store": "The space for the checkpoints of all runs together.",

	"guard":           "Whether actions are held after a reset. With `strict`, only explicit approvals count.",
	"allow":           "Actions that stay approved through every reset.",
	"protect":         "Paths that the agent must not change, as globs.",
	"forbid":          "Actions that are denied from the first turn.",
	"rules":           "More commands for the guard to recognise.",
	"rules[].command": "The first words of the command, which may be globs.",
	"rules[].action":  "The action that it counts as.",
	"rules[].unless":  "Flags that make the command harmless.",

	"gate":           "Whether the agent is sent back when it stops with unfinished work. `strict` treats every run as unattended, and `report` only records the problems.",
	"verify":         "A command that must pass before the agent may stop.",
	"verify_timeout": "The time limit for the `verify` and `until` commands.",

	"check":                     "Settings for `reanchor check` and the gate.",
	"check.ignore":              "Globs of files that are listed but not examined.",
	"check.disable":             "Kinds of finding to leave out.",
	"check.max_file_size":       "A larger file is reported as an error. The default is 1MB.",
	"check.script_timeout":      "The time limit for the repository's `scripts/completion-check`, in units no larger than hours. The default is 2m.",
	"check.patterns":            "Your own patterns to look for in added lines.",
	"check.patterns[].match":    "A regular expression in Go's syntax.",
	"check.patterns[].message":  "The message to show for a match.",
	"check.patterns[].severity": "An `error` fails the check. The default is `note`.",
	"check.patterns[].paths":    "Globs of the files to search. The default is every file.",

	"surfaces":          "Sensitive parts of the project, which need more care when they change.",
	"surfaces[].name":   "A name for this part of the project.",
	"surfaces[].paths":  "Globs of its files.",
	"surfaces[].risk":   "Its type of risk. By default, the words in each path decide.",
	"surfaces[].reopen": "Documents and skills that the agent should reread when these files change.",
	"surfaces[].check":  "A wider check to propose when these files change. reanchor never runs it.",
}

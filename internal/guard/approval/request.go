package approval

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

// StepsAskedFor returns one step without a target for each action that the texts ask for.
func StepsAskedFor(texts []string) (steps []Step) {
	for _, words := range texts {
		for _, r := range english.Asked(words) {
			action := r.Kind.Action()
			if action != "" && !slices.ContainsFunc(steps, func(s Step) bool { return s.Action == action }) {
				steps = append(steps, Step{Step: protocol.Step{Action: action, Everyday: r.Kind.IsEveryday()}})
			}
		}
	}
	return steps
}

// Outline returns a step that stands for a request, for a person to read.
func Outline(r english.Request) protocol.Step {
	target := append([]string{r.Thing}, r.Names...)
	switch {
	case r.Kind == english.Commit:
		target = nil
	case r.Kind == english.Push, r.Kind == english.OpenPR:
		target = []string{"*"}
	case r.Kind == english.ForcePush:
		target = slices.Concat([]string{"*"}, r.Names, []string{"(force)"})
	case r.Kind.Action() != protocol.Action(r.Kind):
		target[0] = string(r.Kind)
	}
	return protocol.Step{Action: r.Kind.Action(), Target: strings.TrimSpace(strings.Join(target, " ")), Everyday: r.Kind.IsEveryday()}
}

// asksFor reports whether a request covers a step. For an everyday step, its kind is enough.
func asksFor(r english.Request, step Step) bool {
	if step.Everyday {
		return !r.Banned && r.Kind.Includes(everydayKind(step))
	}
	return !r.Banned && orders(r, step)
}

func everydayKind(step Step) english.Kind {
	switch step.Action {
	case protocol.Commit:
		return english.Commit
	case protocol.Push:
		return english.Push
	default:
		return english.Comment
	}
}

// bans reports whether a ban applies to a step. "Don't push" also covers what needs a push, such as a pull request.
func bans(r english.Request, step Step) bool {
	switch {
	case !r.Kind.IsEveryday():
		return orders(r, step)
	case r.Kind.Action() != step.Action, r.Thing != "" && !step.mentions(r.Thing):
		return false
	case !step.Everyday && !step.runsGit("push"):
		return false
	case r.Kind == english.OpenPR:
		return !step.runsGit("push")
	}
	return strings.Contains(step.Target, "?") || step.targetHas(r.Names)
}

// orders reports whether a request of a grave kind names this kind of command, and this target if it names one.
func orders(r english.Request, step Step) bool {
	_, marks := splitTarget(step.Target)
	deletesRef := step.Action == protocol.Push && slices.Contains(marks, "delete")
	mergesByAPI := r.Kind == english.MergePR && step.Action == protocol.Mutate
	if r.Kind.Action() != step.Action && !mergesByAPI && (r.Kind != english.Delete || !deletesRef) {
		return false
	}
	switch r.Kind {
	case english.ForcePush:
		return slices.Contains(marks, "force") && step.targetHas(r.Names) && (r.Thing == "" || step.mentions(r.Thing))
	case english.MergePR:
		isNumber := func(word string) bool { return strings.Trim(word, "0123456789") == "" }
		namesOther := len(r.Names) > 0 && slices.ContainsFunc(step.words(), isNumber) && !step.mentions(strings.Join(r.Names, " "))
		return text.ContainsAny(step.Target, "merge", "accept") && !step.Everyday && len(marks) == 0 && !namesOther
	case english.Publish:
		return !step.namesOther(r.Thing, english.Registry)
	case english.Deploy:
		return step.fitsPlaces(r.Names) && (r.Thing == "" || step.mentions("restart reload"))
	case english.Migrate:
		migrates := text.ContainsAny(strings.ToLower(step.Command), "migrat", ".sql", "db push", "db:push", "db upgrade", "database update",
			"alter table", "create table", "create index") ||
			step.mentions("alembic aerich flyway liquibase goose dbmate sqitch drizzle atlas")
		return !step.Everyday && migrates && !step.mentions("undo down downgrade rollback revert") && step.fitsPlaces(r.Names)
	case english.Delete:
		return ordersDeletion(r, step)
	default:
		return false
	}
}

func ordersDeletion(r english.Request, step Step) bool {
	targets, _ := splitTarget(strings.ToLower(step.Target))
	if step.Action == protocol.Push {
		targets = targets[1:] // The first word is the remote.
	}
	isUnnamed := func(target string) bool {
		return !slices.ContainsFunc(r.Names, func(name string) bool {
			return namesPath(name, target) || strings.Contains(r.Thing, "branch") && strings.HasPrefix(target, name+"-")
		})
	}
	namesAll := len(r.Names) == 0 || !slices.ContainsFunc(targets, isUnnamed)
	isDefaultBranch := shell.AnyInList(targets, "main master trunk") && len(r.Names) == 0
	switch r.Thing {
	case "changes":
		return step.runsGit("checkout restore reset clean switch") && namesAll
	case "branch", "tag", "worktree":
		return step.runsGit(r.Thing) && namesAll && !isDefaultBranch
	case "remote-branch", "remote-tag":
		return (step.Action == protocol.Push || step.runsGit("branch tag")) && namesAll && !isDefaultBranch
	case "stash", "stashes":
		return step.runsGit("stash") && (r.Thing == "stashes" || !step.runsGit("clear"))
	case "directory":
		return step.mentions("rm rimraf") && len(r.Names) > 0 && namesAll
	case "table":
		tables := strings.Count(step.Command, ",") + 1
		return step.mentions("table truncate") && step.fitsPlaces(r.Names) && (len(r.Names) == 0 || tables <= len(r.Names))
	case "database":
		return step.mentions("database db dropdb prisma") && !step.mentions("table") && step.fitsPlaces(r.Names)
	case "volume":
		return step.mentions("volume volumes pvc compose") && step.fitsPlaces(r.Names)
	case "namespace":
		return text.ContainsAny(step.Command, "delete namespace", "delete ns ") && step.fitsPlaces(r.Names)
	case "bucket":
		return step.mentions("bucket buckets rb") && step.fitsPlaces(r.Names)
	}
	return step.mentions("cluster clusters stack destroy") && step.fitsPlaces(r.Names)
}

// namesPath reports whether a name stands for a path or branch: the whole, its end, or a directory above it.
func namesPath(name, target string) bool {
	return strings.Contains("/"+path.Clean(target)+"/", "/"+strings.Trim(path.Clean(name), "/")+"/")
}

func (s Step) words() []string { return english.Words(strings.ReplaceAll(s.Command, "'", " ")) }

// mentions reports whether the command has any word of a list.
func (s Step) mentions(list string) bool { return shell.AnyInList(s.words(), list) }

func (s Step) runsGit(subcommands string) bool {
	words := strings.Fields(s.Command)
	i := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "git" })
	return i >= 0 && shell.AnyInList(words[i+1:], subcommands)
}

// targetHas reports whether each name is the step's remote or branch.
func (s Step) targetHas(names []string) bool {
	alike := strings.NewReplacer("master", "main") // People say either for the default branch.
	words := strings.Fields(alike.Replace(strings.ToLower(s.Target)))
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(words, alike.Replace(name)) })
}

// namesOther reports whether the command names a member of a group, such as a registry, and not the wanted one.
func (s Step) namesOther(wanted string, memberOf func(word string) string) bool {
	var members []string
	for _, word := range s.words() {
		if member := memberOf(word); member != "" {
			members = append(members, member)
		}
	}
	return wanted != "" && len(members) > 0 && !slices.Contains(members, wanted)
}

// fitsPlaces reports whether the command can be about what is named. Many commands take their environment from a
// file, so they fit unless they name another. Any other name must be in a command that has a target of its own.
func (s Step) fitsPlaces(names []string) bool {
	isProduction := func(word string) bool { return english.Environment(word) == "production" }
	unaskedProduction := slices.ContainsFunc(s.words(), isProduction) && !slices.ContainsFunc(names, isProduction)
	hasNoTarget := s.Action == protocol.Deploy && (strings.HasPrefix(s.Command, s.Target+" ") || strings.Contains(s.Target, "deploy"))
	return !slices.ContainsFunc(names, func(name string) bool {
		if environment := english.Environment(name); environment != "" {
			return unaskedProduction || s.namesOther(environment, english.Environment)
		}
		return !s.hasName(name) && (!hasNoTarget || unaskedProduction)
	})
}

// hasName finds a name as a whole, so that "users" is not in "users_archive".
func (s Step) hasName(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(s.Command), func(r rune) bool { return strings.ContainsRune(" \n\"'`=,;:@", r) }),
		func(word string) bool { return word == name || namesPath(name, strings.ReplaceAll(word, ".", "/")) })
}

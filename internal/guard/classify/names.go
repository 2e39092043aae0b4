package classify

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// The general verbs, as subcommands and in the names of tools.
const (
	readVerbs = "get list ls describe show view read search find query fetch status info inspect log logs tail watch wait " +
		"check validate verify lint diff plan preview history count scan lookup retrieve download export help version whoami login logout " +
		"print test simulate estimate head cat explain analyze browse open resolve filter select generate dev init pull"
	deleteVerbs = "delete del destroy remove rm rb terminate purge drop truncate deregister teardown wipe erase unpublish uninstall undeploy flush prune"
	deployVerbs = "deploy redeploy rollback rollout promote provision"
	writeVerbs  = "create update put set unset add edit modify patch insert upsert write upload import apply attach detach associate disassociate " +
		"enable disable start stop restart reboot resize scale cancel close reopen archive unarchive restore reset rotate revoke grant authorize " +
		"register tag untag send post reply comment invoke execute trigger submit approve reject assign unassign move rename transfer transition " +
		"refund capture confirm pay charge void finalize invite replace change migrate save append lock unlock fork rerun retry dispatch " +
		"suspend resume pause upgrade activate deactivate subscribe unsubscribe schedule share mark dismiss duplicate manage failover allocate"
)

// nounVerbs are the general verbs that also name a thing, as in `schedule list`.
const nounVerbs = "schedule tag lock comment share transfer trigger archive invite import upload refund charge post change patch " +
	"upgrade restore migrate deploy rollout"

// readingArguments, as the first argument of a script or of `deploy`, mean that it only reads or stays local.
const readingArguments = "status help plan diff list ls show check validate logs history info version init create new generate"

// topicWords at the end of a name mean that it is about a step and does not take it, as in deploy-policy.
const topicWords = "policy readiness ready preflight precheck guard gate audit report summary history metrics stats health matrix " +
	"helper helpers util utils lib common"

// harmlessWords in the name of a script or task mean that it only reads, builds or stays local.
const harmlessWords = "test tests spec check checks lint validate verify dry dryrun plan diff status list show help info log logs " +
	"local localhost notes changelog build generate gen new create make prepare template render config fmt format smoke mock doc"

// nameWords splits a name at punctuation and at capitals, in lower case.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// subcommandAction classifies a word such as `delete-bucket` or `config:set`. A read is known, with no action.
func subcommandAction(operand string) (action protocol.Action, known bool) {
	if strings.ContainsAny(operand, "/.= $") {
		return "", false
	}
	for part := range strings.SplitSeq(operand, ":") {
		part = strings.TrimPrefix(strings.TrimPrefix(part, "batch-"), "admin-")
		if words := nameWords(part); len(words) > 0 {
			action, known = verbAction(words[0])
			if known {
				break
			}
		}
	}
	return action, known
}

func verbAction(word string) (action protocol.Action, known bool) {
	switch {
	case shell.InList(word, readVerbs):
		return "", true
	case shell.InList(word, deleteVerbs):
		return protocol.Delete, true
	case shell.InList(word, deployVerbs):
		return protocol.Deploy, true
	case word == "publish":
		return protocol.Publish, true
	case shell.InList(word, writeVerbs):
		return protocol.Mutate, true
	}
	return "", false
}

// actionOfName returns the action that the name of a script or task implies.
func actionOfName(name string) protocol.Action {
	if extension := filepath.Ext(name); shell.InList(extension, scriptExtensions) {
		name = strings.TrimSuffix(name, extension)
	}
	words := nameWords(name)
	if i := slices.Index(words, "and"); i >= 0 {
		words = words[i+1:] // build-and-deploy
	}
	has := func(list string) bool { return shell.AnyInList(words, list) }
	switch {
	case len(words) == 0, has(harmlessWords), shell.InList(words[0], readVerbs), shell.InList(words[len(words)-1], topicWords),
		shell.InList(words[0], "pre post assemble bundle compile package install clean"):
		return ""
	case has("destroy undeploy unpublish"), has("drop reset wipe truncate purge nuke") && has("db database ecto schema prod production"),
		has("teardown") && has("prod production staging infra cluster"):
		return protocol.Delete
	case has("deploy redeploy rollout"), words[0] == "ship", len(words) == 1 && has("deployment deployer"),
		has("apply") && has("tf terraform k8s infra"),
		has("promote release") && has("prod production staging"):
		return protocol.Deploy
	case has("publish"), words[0] == "release", has("release") && has("cut do npm gh github ci"),
		has("push upload") && has("docker image images pypi"):
		return protocol.Publish
	case has("migrate"), has("seed push rollback upgrade downgrade load") && has("db database ecto prisma"),
		has("migration migrations") && has("run up down revert apply"):
		return protocol.Mutate
	}
	return ""
}

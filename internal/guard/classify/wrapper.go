package classify

import (
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// wrapper describes a program that runs a command, beyond the plain wrappers of package shell.
type wrapper struct {
	names        string
	subcommands  string // a pattern, as in row
	valueFlags   string
	operands     int    // arguments of its own before the command, unless "--" marks their end
	commandFlags string // if set, the command follows one of these
	viaShell     bool   // the words are joined and read by a shell
	remote       bool   // the command runs on another machine
	inContainer  bool   // the command runs in a container
}

const (
	sshValueFlags       = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
	containerValueFlags = "-e -u -w -v -p -l -m --env --env-file --user --workdir --volume --name --network --net --entrypoint --platform " +
		"--mount --publish --add-host"
)

var wrappers = [...]wrapper{
	{names: "ssh", valueFlags: sshValueFlags, operands: 1, viaShell: true, remote: true},
	{names: "kubectl oc k", subcommands: "exec|run", commandFlags: "--", remote: true, inContainer: true},
	{names: "gcloud", subcommands: "compute ssh", commandFlags: "--command --", remote: true},
	{names: "fly flyctl", subcommands: "ssh console", commandFlags: "-C --command", remote: true},
	{
		names: "heroku", subcommands: "run|run:detached", valueFlags: "-a -r -s --app --remote --size", viaShell: true,
		remote: true, inContainer: true,
	},
	{
		names: "docker podman", subcommands: "exec|run, container exec|run, compose exec|run", valueFlags: containerValueFlags,
		operands: 1, inContainer: true,
	},
	{names: "docker-compose", subcommands: "exec|run", valueFlags: containerValueFlags, operands: 1, inContainer: true},
	{names: "su runuser script nix-shell fish", commandFlags: "-c --command --run -qc -lc"},
	{names: "nix", subcommands: "develop|shell", commandFlags: "-c --command"},
	{names: "flock", valueFlags: "-w -E --timeout", operands: 1},
	{names: "watch", valueFlags: "-n --interval", viaShell: true},
	{names: "parallel", valueFlags: "-j -N -n --jobs", viaShell: true},
	{names: "sshpass", valueFlags: "-p -f"},
	{names: "dotenv env-cmd dotenvx", subcommands: "run, ...", valueFlags: "-e -f -c -v"},
	{
		names: "doppler op infisical railway conda mamba micromamba devbox volta", subcommands: "run",
		valueFlags: "-n -p -c -e -s --name --config --project --env --env-file --service --environment",
	},
	{names: "aws-vault direnv chamber", subcommands: "exec", operands: 1},
	{names: "mise asdf rbenv pyenv fnm composer lerna", subcommands: "exec|x"},
	{names: "strace ltrace proxychains proxychains4 torsocks retry gosu fakeroot", valueFlags: "-o -e -f -t"},
	{names: "tmux", subcommands: "new|new-session|new-window|split-window|send-keys", valueFlags: "-s -n -t -c", viaShell: true},
}

// wrappedCommand scans the command that c wraps, and reports whether there is one.
func (s *scanner) wrappedCommand(name string, c call) bool {
	for i := range wrappers {
		k := &wrappers[i]
		if !shell.InList(name, k.names) {
			continue
		}
		args, ok := matchPatterns(k.subcommands, c.args())
		if k.subcommands == "" {
			args, ok = c.args(), true
		}
		if !ok {
			continue
		}
		own, inner := k.split(args)
		if k.inContainer && c.changesOtherHost() && shell.HasAnyArg(args[:len(args)-len(inner)], "-d --detach") {
			s.report(c, protocol.Deploy, c.host) // It starts a service there.
		}
		c.words = wordsBefore(c.Args, inner)
		if k.remote {
			c.host = name
			if len(own) > 0 {
				c.host = hostOf(own[0])
			}
		}
		c.inContainer = c.inContainer || k.inContainer
		if k.remote || k.inContainer {
			c.callers, c.words = c.allWords(), nil
			c.Command = shell.Command{Args: c.Args, Input: c.Input, Source: c.Source} // Its redirections are on this machine.
		}
		switch {
		case len(inner) == 0 && name == "ssh":
			s.derivedCommand(c.withArgs(splitWords("sh")))
		case len(inner) == 0:
			return false
		case k.viaShell || strings.Contains(inner[0].Text, " "):
			if name == "tmux" || k.commandFlags != "" {
				inner = inner[:1]
			}
			s.script(joinWords(inner), c.withArgs(nil))
		default:
			s.derivedCommand(c.withArgs(inner))
		}
		return true
	}
	return false
}

// wordsBefore returns a wrapper's own words. The command that it is given may be a whole line, with several steps.
func wordsBefore(args, inner []shell.Word) []shell.Word {
	return firstWords(args[:max(len(args)-len(inner), 1)])
}

func (k *wrapper) split(args []shell.Word) (own, inner []shell.Word) {
	if k.commandFlags != "" {
		inner = argsAfter(args, k.commandFlags)
		if inner == nil {
			if value := flagValue(args, strings.ReplaceAll(k.commandFlags, " ", "|")); value.Text != "" {
				inner = []shell.Word{value}
			}
		}
		return nil, inner
	}
	inner = argsAfter(args, "--")
	if inner != nil && !k.remote && !k.inContainer {
		return nil, inner
	}
	operands := shell.LeadingOptions(args, k.valueFlags).Operands
	own = operands[:min(k.operands, len(operands))]
	inner = shell.LeadingOptions(operands[len(own):], k.valueFlags).Operands
	if k.inContainer && len(own) > 0 && len(inner) > 0 { // An image such as hashicorp/terraform names its program.
		image, _, _ := strings.Cut(own[0].Text, ":")
		if _, known := subcommandAction(inner[0].Text); known && strings.Contains(image, "/") {
			inner = slices.Concat(splitWords(image), inner)
		}
	}
	return own, inner
}

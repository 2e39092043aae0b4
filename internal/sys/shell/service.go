package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Service is something that a command leaves running outside the process tree.
type Service struct {
	// Kind is tmux, screen, docker, podman, compose, ssh, emulator, simulator, systemd, brew or pm2.
	Kind string
	// Name is empty if the command gives none. In Facts.Stopped, that means every service of the Kind.
	Name string
}

const shortIDLength = 12

// ServiceName returns the name of s, or else the container ID in its command's output.
func ServiceName(s Service, output string) string {
	if s.Name != "" || !InList(s.Kind, "docker podman") {
		return s.Name
	}
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if isContainerID(line) {
			return line[:shortIDLength]
		}
	}
	return ""
}

func isContainerID(text string) bool {
	return len(text) == 64 && strings.Trim(text, "0123456789abcdef") == ""
}

func services(c Command) (started, stopped []Service) {
	if len(c.Args) == 0 || HasAnyArg(c.Args, "--help --dry-run") {
		return nil, nil
	}
	args := c.Args[1:]
	switch name := c.Program(); name {
	case "tmux":
		return tmuxServices(args)
	case "screen":
		return screenServices(args)
	case "docker", "podman":
		return containerServices(c)
	case "docker-compose", "podman-compose":
		return composeServices(c, args)
	case "ssh", "autossh":
		return sshServices(args)
	case "emulator":
		avd := AllOptions(args, "-avd").Value("-avd").Text
		if i := slices.IndexFunc(args, func(w Word) bool { return strings.HasPrefix(w.Text, "@") }); i >= 0 {
			avd = args[i].Text[1:]
		}
		if avd != "" {
			return oneService("emulator", avd), nil
		}
	case "adb":
		if HasAnyArg(args, "emu") && HasAnyArg(args, "kill") {
			return nil, oneService("emulator", "")
		}
	case "xcrun":
		if tool, rest := LeadingOptions(args, "").Subcommand(); tool == "simctl" {
			return servicesByVerb("simulator", AllOptions(rest, ""), "boot", "shutdown")
		}
	case "systemd-run":
		opts := LeadingOptions(args, "-u -p -E --unit --property --setenv --description --working-directory")
		if len(opts.Operands) > 0 && !opts.Has("--scope --wait --pty --pipe -t -P") {
			return oneService("systemd", strings.TrimSuffix(opts.Value("-u --unit").Text, ".service")), nil
		}
	case "systemctl":
		if HasAnyArg(args, "--now") {
			return servicesByVerb("systemd", AllOptions(args, ""), "enable", "disable")
		}
		return servicesByVerb("systemd", AllOptions(args, "-s --signal"), "start restart", "stop kill")
	case "brew":
		if verb, rest := LeadingOptions(args, "").Subcommand(); verb == "services" {
			return servicesByVerb(name, AllOptions(rest, ""), "start run restart", "stop kill")
		}
	case "pm2":
		return pm2Services(args)
	}
	return nil, nil
}

func oneService(kind, name string) []Service { return []Service{{kind, name}} }

// servicesByVerb reads the form `VERB NAME...`.
func servicesByVerb(kind string, opts Options, starts, stops string) (started, stopped []Service) {
	verb, names := opts.Subcommand()
	var list []Service
	for _, name := range names {
		text := strings.TrimSuffix(name.Text, ".service")
		if isContainerID(text) {
			text = text[:shortIDLength]
		}
		if text == "all" {
			text = ""
		}
		list = append(list, Service{kind, text})
	}
	switch {
	case InList(verb, starts):
		return list, nil
	case InList(verb, stops) && opts.Has("--all -a"):
		return nil, oneService(kind, "")
	case InList(verb, stops):
		return nil, list
	}
	return nil, nil
}

func tmuxServices(args []Word) (started, stopped []Service) {
	verb, rest := LeadingOptions(args, "-L -S -f").Subcommand()
	opts := LeadingOptions(rest, "-s -t -n -c -x -y -e -F")
	switch target := strings.TrimPrefix(opts.Value("-t").Text, "="); {
	case InList(verb, "new new-session"):
		return oneService("tmux", opts.Value("-s").Text), nil
	case verb == "kill-session" && target != "" && !opts.Has("-a"):
		return nil, oneService("tmux", target)
	case verb == "kill-server":
		return nil, oneService("tmux", "")
	}
	return nil, nil
}

func screenServices(args []Word) (started, stopped []Service) {
	opts := LeadingOptions(args, "-S -c -t -p -Logfile")
	name := opts.Value("-S").Text
	switch {
	case opts.Has("-X") && HasAnyArg(opts.Operands, "quit kill"):
		if at := slices.Index(Texts(args), "-S"); name == "" && at >= 0 && at+1 < len(args) {
			name = args[at+1].Text
		}
		return nil, oneService("screen", name)
	case opts.Has("-d") && opts.Has("-m"):
		return oneService("screen", name), nil
	}
	return nil, nil
}

// containerValueFlags are the common flags of `docker run` that take a value.
const containerValueFlags = "--name -p -v -e -w -u -l -m -h --publish --volume --env --env-file --workdir --user --label " +
	"--network --net --restart --mount --entrypoint --platform --memory --cpus --hostname --add-host --cap-add " +
	"--device --gpus --tmpfs --pull --shm-size --ulimit --security-opt --health-cmd --health-interval --expose --link --pod"

func containerServices(c Command) (started, stopped []Service) {
	opts := LeadingOptions(c.Args[1:], "-H -c --host --context")
	verb, rest := opts.Subcommand()
	if verb == "container" {
		opts.Operands = rest
		verb, rest = opts.Subcommand()
	}
	switch verb {
	case "compose":
		return composeServices(c, rest)
	case "run":
		if run := LeadingOptions(rest, containerValueFlags); run.Has("-d --detach") || c.background {
			return oneService(c.Program(), run.Value("--name").Text), nil
		}
	}
	return servicesByVerb(c.Program(), AllOptions(opts.Operands, "-t -s --time --timeout --signal"), "start restart", "stop kill rm")
}

// composeServices names a project as Compose does: by its flag, or else by its directory.
func composeServices(c Command, args []Word) (started, stopped []Service) {
	opts := LeadingOptions(args, "-p -f --project-name --file --project-directory --profile --env-file")
	dir := c.Dir
	if file := c.Path(opts.Value("-f --file")); file != "" {
		dir = filepath.Dir(file)
	}
	dir = cmp.Or(c.Path(opts.Value("--project-directory")), dir)
	project := oneService("compose", cmp.Or(opts.Value("-p --project-name").Text, strings.ToLower(filepath.Base(dir))))
	verb, rest := opts.Subcommand()
	own := AllOptions(rest, "-t --timeout --rmi -s")
	switch {
	case verb == "start", verb == "up" && (own.Has("-d --detach --wait") || c.background):
		return project, nil
	case InList(verb, "down stop kill") && len(own.Operands) == 0:
		return nil, project
	}
	return nil, nil
}

func sshServices(args []Word) (started, stopped []Service) {
	const valueFlags = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w"
	before := LeadingOptions(slices.DeleteFunc(slices.Clone(args), isMonitorPort), valueFlags)
	host, rest := before.Subcommand()
	opts := Options{flags: append(before.flags, LeadingOptions(rest, valueFlags).flags...)}
	switch {
	case host == "":
	case InList(opts.Value("-O").Text, "exit stop"):
		return nil, oneService("ssh", host)
	case opts.Has("-f"):
		return oneService("ssh", host), nil
	}
	return nil, nil
}

// isMonitorPort recognizes the value in autossh's usual `-M 0`; to ssh, -M takes none.
func isMonitorPort(w Word) bool { return w.Text == "0" }

func pm2Services(args []Word) (started, stopped []Service) {
	opts := AllOptions(args, "-n -i --name --interpreter --cwd")
	verb, rest := opts.Subcommand()
	switch {
	case verb == "kill":
		return nil, oneService("pm2", "")
	case verb == "start" && len(rest) > 0:
		script := filepath.Base(rest[0].Text)
		return oneService("pm2", cmp.Or(opts.Value("-n --name").Text, strings.TrimSuffix(script, filepath.Ext(script)))), nil
	}
	return servicesByVerb("pm2", opts, "restart", "stop delete del")
}

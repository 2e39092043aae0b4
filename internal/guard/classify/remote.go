package classify

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// remoteRows describes what needs approval only on another machine. On this one, it is part of development.
var remoteRows = [...]row{
	{
		names:  "systemctl supervisorctl pm2 launchctl monit caddy apachectl apache2ctl",
		deploy: "start|stop|restart|reload|try-restart|reload-or-restart|startOrReload|startOrRestart|graceful|enable|disable|mask|kill|update|delete",
		mutate: "daemon-reload|reboot|poweroff",
	},
	{names: "service rc-service", deploy: "* start|stop|restart|reload|force-reload"},
	{names: "nginx", deploy: "-s"},
	{
		names:  "docker podman nerdctl docker-compose podman-compose",
		deploy: "up|down|start|stop|restart|kill|rm, compose|container up|down|start|stop|restart|kill|rm",
		mutate: "rmi, system|image|container|network prune|rm",
	},
	{names: "git", deploy: "pull|checkout|switch"},
	{
		names: "apt apt-get aptitude dnf yum zypper apk snap brew pip pip3 gem npm", harmless: "-s|--simulate",
		mutate: "install|reinstall|add|remove|del|uninstall|purge|autoremove|upgrade|dist-upgrade|full-upgrade|refresh",
	},
	{names: "dnf yum zypper", mutate: "update"}, // For the others, it only fetches the list of packages.
	{names: "dpkg rpm", mutate: "-i|-U|-r|-P|-e|--install|--remove|--purge !-q"},
	{names: "pacman", mutate: "-S|-R|-U !-s !-i, -R"},
	{names: "ufw", mutate: "allow|deny|reject|limit|delete|enable|disable|reset|default"},
	{names: "iptables ip6tables", mutate: "-A|-I|-D|-F|-P|-R|-X"},
	{names: "firewall-cmd", mutate: "--add-*|--remove-*|--reload"},
	{names: "sysctl", mutate: "-w|-p"},
	{names: "certbot", harmless: "certificates", mutate: "..."},
	{names: "crontab kill pkill killall", harmless: "-l|-0", mutate: "..."},
	{names: "reboot shutdown poweroff useradd userdel usermod adduser deluser groupadd passwd chpasswd umount", mutate: "..."},
}

// changesOtherHost is false in a container, whose files and processes are not the host's.
func (c call) changesOtherHost() bool { return c.host != "" && !c.inContainer && !isLocalHost(c.host) }

// remoteChange reports a change to the services, packages, settings or files of the host that c runs on.
func (s *scanner) remoteChange(c call) {
	name := c.name()
	for i := range remoteRows {
		r := &remoteRows[i]
		if !shell.InList(name, r.names) {
			continue
		}
		_, harmless := matchPatterns(r.harmless, c.args())
		if action, _ := r.action(c.args()); action != "" && !harmless && !isHelpOrDryRun(c.args()) {
			s.report(c, action, c.host)
			return
		}
	}
	s.remoteWrite(c, changedFiles(name, c.args()))
}

// remoteWrite reports a write to any of the files, unless it is a device, a log or temporary.
func (s *scanner) remoteWrite(c call, files []shell.Word) {
	matters := func(file shell.Word) bool {
		path := c.Path(shell.Word{Text: file.Text}) // A name with a variable in it is judged by the rest.
		return !isTemp(path) && !glob("/dev/null|/dev/std*|/dev/tty|/dev/fd/*", path) && filepath.Ext(file.Text) != ".log"
	}
	if slices.ContainsFunc(files, matters) {
		s.report(c, protocol.Mutate, c.host)
	}
}

// changedFiles returns the files that a standard utility changes, apart from redirections.
func changedFiles(name string, args []shell.Word) []shell.Word {
	operands := func(valueFlags string) []shell.Word { return shell.AllOptions(args, valueFlags).Operands }
	switch name {
	case "rm", "rmdir", "unlink", "mv", "touch":
		return operands("")
	case "mkdir", "truncate":
		return operands("-m -s")
	case "chmod", "chown", "chgrp":
		files := operands("")
		return files[min(1, max(len(files)-1, 0)):]
	case "cp", "ln", "install", "rsync":
		files := operands("")
		return files[max(len(files)-1, 0):]
	case "sed", "perl":
		if opts := shell.AllOptions(args, "-e -f -M -I"); opts.Has("-i --in-place") {
			return opts.Operands[max(len(opts.Operands)-1, 0):]
		}
	case "tar":
		opts := shell.AllOptions(args, "-C -f --directory")
		hasBareMode := len(args) > 0 && strings.HasPrefix(args[0].Text, "x")
		if (hasBareMode || opts.Has("-x --extract")) && !opts.Has("-O --to-stdout") {
			return []shell.Word{cmp.Or(opts.Value("-C --directory"), shell.Word{Text: "."})}
		}
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg.Text, "of="); ok {
				return []shell.Word{{Text: file}}
			}
		}
	}
	return nil
}

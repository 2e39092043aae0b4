#!/bin/sh
# The npm package's command. It finds the binary in the platform's package, and replaces itself with it.
#
# After exec there is no launcher left, so the pid, signals, terminal, descriptors and exit status are the binary's
# own. A Node script would have to stay as the parent, since process.execve needs Node 22.15. It could not pass on
# SIGKILL, nor tell a Ctrl-C that the binary got too from a SIGINT that it must forward.

# This runs in a subshell, so that its variables cannot overwrite any in the agent's environment.
find_binary() {
	version=@VERSION@
	system=$(uname -sm) || fail 'cannot run uname; check your PATH.'
	# On a Mac, Rosetta lets Node and this shell disagree about the processor.
	case $system in
	'Darwin arm64') packages='reanchor-darwin-arm64 reanchor-darwin-x64' ;;
	'Darwin x86_64') packages='reanchor-darwin-x64 reanchor-darwin-arm64' ;;
	'Linux aarch64' | 'Linux arm64') packages=reanchor-linux-arm64 ;;
	'Linux x86_64') packages=reanchor-linux-x64 ;;
	MINGW* | MSYS* | CYGWIN*) fail 'Windows is not supported. Install reanchor and your agent inside WSL.' ;;
	*) fail "there is no binary for $system, only for Linux and macOS on x64 and arm64." ;;
	esac

	# Search each node_modules above the real file, as Node does. That fits npm, pnpm, Yarn 1 and Bun.
	dir=$(readlink -f -- "$0") || fail "cannot follow the link $0."
	problem='is not installed'
	while [ "${dir%/*}" != "$dir" ]; do
		dir=${dir%/*}
		for package in $packages; do
			root=$dir/node_modules/$package
			[ -f "$root/VERSION" ] || continue
			read -r found <"$root/VERSION"
			if [ "$found" != "$version" ]; then
				problem="has version $found, not $version"
			elif [ -x "$root/bin/reanchor" ]; then
				printf %s "$root/bin/reanchor"
				return
			else
				fail "cannot execute $root/bin/reanchor. Install reanchor again, on a file system that allows programs."
			fi
		done
		# Whoever can write to a directory above the install, such as /tmp, must not get to supply the binary.
		case $dir/ in */node_modules/* | */.pnpm/*) ;; *) break ;; esac
	done
	package=${packages%% *}
	fail "the package $package, which has the binary, $problem.
Install reanchor again without --omit=optional or --no-optional.
If you install from files, name both reanchor-$version.tgz and $package-$version.tgz."
}

fail() {
	printf 'reanchor: %s\n' "$1" >&2
	exit 1
}

# A link with an agent's name starts that agent. The binary cannot see the name, because exec replaces it.
case ${0##*/} in
claude | codex | gemini | opencode) set -- "${0##*/}" "$@" ;;
esac

set -- "$(find_binary)" "$@"
[ -n "$1" ] || exit 125
exec "$@"

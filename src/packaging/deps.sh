#!/bin/sh
# Usage: deps.sh GROUP...
# Installs what the groups in packages.txt need and this machine lacks, through sudo unless root.
set -eu

table=$(dirname "$0")/packages.txt
groups=" $* "

# Of NEW|OLD, the first if this release has it.
first_known() {
	case $1 in
	*'|'*) if apt-cache show "${1%|*}" 2>/dev/null | grep -q .; then echo "${1%|*}"; else echo "${1#*|}"; fi ;;
	*) echo "$1" ;;
	esac
}

packages() {
	while read -r group debian fedora arch; do
		case $groups in *" $group "*) ;; *) continue ;; esac
		case $1 in
		debian) first_known "$debian" ;;
		fedora) echo "$fedora" ;;
		arch) echo "$arch" ;;
		esac
	done <"$table" | grep -vx -- - | sort -u
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# shellcheck disable=SC2046 # one word for each package
if command -v apt-get >/dev/null; then
	set -- $(packages debian)
	if ! LC_ALL=C apt-get --simulate --no-upgrade --no-install-recommends install "$@" 2>&1 |
		grep -Eq '^(Inst|E:) '; then
		exit 0
	fi
	as_root apt-get -q update || echo "deps: some package lists are out of date" >&2
	set -- $(packages debian)
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 \
		--no-upgrade --no-remove --no-install-recommends install "$@"
elif command -v dnf >/dev/null; then
	set -- $(packages fedora)
	rpm --quiet --query --whatprovides "$@" || as_root dnf install -y "$@"
elif command -v pacman >/dev/null; then
	set -- $(packages arch)
	pacman --deptest "$@" >/dev/null || as_root pacman --sync --needed --noconfirm "$@"
else
	echo "deps: found no apt-get, dnf or pacman; install the equivalents of:" $(packages debian) >&2
	exit 1
fi

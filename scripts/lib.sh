# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Sourced by the host scripts: paths, messages, packages and the cache.

set -euo pipefail
shopt -s extglob inherit_errexit nullglob

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
CACHE=$(realpath -m "${KTIMER4_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ktimer4}")
PATH=$PATH:$ROOT/scripts

# The variables of a calling make must not reach the builds that start here.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES

say() {
	echo "==> $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# Print the calling script's opening comment and exit with status $1.
usage() {
	sed -n '4,/^$/s/^# \?//p' "$0"
	exit "$1"
}

# Print the code name of the host's Debian release, or fail if it is not 12 or 13.
debian_release() {
	grep -qx ID=debian /etc/os-release &&
		grep -oxP 'VERSION_CODENAME=\K(bookworm|trixie)' /etc/os-release
}

on_debian() {
	debian_release >/dev/null
}

# lock FILE: hold FILE's lock until this shell or subshell exits.
lock() {
	mkdir -p "${1%/*}"
	exec 9>"$1"
	flock -w 5 9 && return
	say "Waiting for another run that holds $1"
	flock 9
}

# quietly LOG COMMAND...: keep COMMAND's output in LOG, show a line of it now
# and then, and show the end of it if COMMAND fails.
quietly() {
	local log=$1
	shift
	"$@" 2>&1 | tee "$log" | {
		local start=$SECONDS next=$((SECONDS + 20)) line
		while read -r line; do
			((SECONDS >= next)) || continue
			echo "    [$((SECONDS - start)) s] $line" >&2
			next=$((SECONDS + 20))
		done
	} && return
	tail -n 40 "$log" >&2
	die "$1 failed; its output is in $log"
}

# cached NAME KEY COMMAND...: unless $CACHE/NAME was finished for KEY, run
# COMMAND in it.  The stamp goes last, so after an interrupt COMMAND runs again.
cached() (
	local dir=$CACHE/$1 key=$2
	shift 2
	lock "$dir.lock"
	[[ -e $dir.done && -d $dir && $(<"$dir.done") == "$key" ]] && return
	rm -f "$dir.done"
	mkdir -p "$dir"
	cd "$dir"
	"$@"
	echo "$key" >"$dir.done"
)

# Print QEMU's -accel for an x86 guest.
x86_accelerator() {
	# /dev/kvm can exist without the CPU feature, and the guest then hangs.
	if [[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		echo kvm
	else
		echo tcg,thread=multi
	fi
}

# x86_clock_options ACCEL: print kernel options without which a busy host would
# make the guest distrust or miscalibrate its clocks.
x86_clock_options() {
	printf 'tsc=reliable no_timer_check'
	# Only a free-running emulator passes the host's TSC through unannounced.
	[[ $1 != tcg,thread=multi ]] ||
		awk '/^bogomips/ { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo
}

# kernel_reports LOG: print the lines of a kernel log that open a report of a
# fault, and fail if there are none.  The final stopping of the CPUs is left out:
# it can race with the scheduler on PREEMPT_RT, long after the module has gone.
kernel_reports() {
	sed -E '/reboot: (Restarting system|Power down)/q' "$1" |
		grep -aE 'WARNING:|BUG[: ]|Oops|UBSAN:|ODEBUG:|Kernel panic|general protection|unreferenced object|INFO: (task|rcu|trying|possible)|Call [Tt]race:'
}

# must_edit FILE SED-COMMAND...: each command must change something.
must_edit() {
	local command before

	for command in "${@:2}"; do
		before=$(<"$1")
		sed -Ei "$command" "$1"
		[[ $(<"$1") != "$before" ]] || die "$1 has no place for: $command"
	done
}

# totals PASSED FAILED SKIPPED: print a test run's last line; fail if any failed.
totals() {
	echo "$1 passed, $2 failed, $3 skipped" | sed 's/, 0 skipped//'
	(($2 == 0))
}

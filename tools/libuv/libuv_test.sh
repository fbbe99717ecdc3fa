#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Run libuv's own cases on stock libuv, and those that pass there on the port, with
# each back end.  They are named here, since many others reach for outside addresses.

here=$(dirname "$(command -v "$0")")
# shellcheck source=tools/selftests/lib/tap.sh
. "$here/tap.sh"

cases='timer timer_again timer_early_check timer_from_check timer_huge_repeat timer_huge_timeout
	timer_init timer_is_closing timer_no_double_call_nowait timer_no_double_call_once
	timer_no_run_on_unref timer_null_callback timer_order timer_run_once timer_start_twice
	timer_zero_timeout
	loop_alive loop_backend_timeout loop_close loop_configure loop_handles loop_instant_close
	loop_stop loop_stop_before_run loop_update_time
	ref async_ref check_ref fs_event_ref fs_poll_ref has_ref idle_ref pipe_ref pipe_ref2 pipe_ref3
	pipe_ref4 prepare_ref process_ref tcp_ref tcp_ref2 tcp_ref2b tcp_ref3 tcp_ref4 timer_ref
	timer_ref2 udp_ref udp_ref2 udp_ref3 unref_in_prepare_cb
	idle_check idle_starvation
	fork_close_signal_in_child fork_fs_events_child fork_fs_events_child_dir
	fork_fs_events_file_parent_child fork_signal_to_child fork_signal_to_child_closed
	fork_socketpair fork_socketpair_started fork_threadpool_queue_work_simple fork_timer'

# passes CASE BUILD [VARIABLE=VALUE]: the runner's status is 0 for a skipped case too.
passes() {
	env UV_RUN_AS_ROOT=1 ${3+"$3"} "$here/tests-$2" "$1" >log 2>&1 &&
		grep -qx "ok 1 - $1" log && return
	sed 's/^/# /' log
	return 1
}

cd "$(mktemp -d)" || exit
for name in $cases; do
	if passes "$name" stock; then
		tap_check "$name with the module" passes "$name" ported
		tap_check "$name in the process" passes "$name" ported UV_KTIMER4_IN_PROCESS=1
	else
		tap_report "$name" skip "it does not pass on stock libuv"
	fi
done
tap_finish

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The kernel API when allocations fail.  The cases switch the failures on and off.

knobs=/sys/kernel/debug

for allocator in failslab fail_page_alloc; do
	echo 0 >$knobs/$allocator/probability
	echo 0 >$knobs/$allocator/verbose
	echo -1 >$knobs/$allocator/times
	echo N >$knobs/$allocator/task-filter
	echo Y >$knobs/$allocator/ignore-gfp-wait
done
echo N >$knobs/failslab/cache-filter
echo 0 >$knobs/fail_page_alloc/min-order
exec "$(dirname "$0")/../kapi_test.sh" 'no_memory/*'

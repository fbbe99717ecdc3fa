#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The kernel API when an allocation fails.

knobs=/sys/kernel/debug

echo 0 >$knobs/failslab/verbose
echo N >$knobs/failslab/cache-filter
echo 0 >$knobs/fail_page_alloc/verbose
echo 0 >$knobs/fail_page_alloc/min-order
exec "$(dirname "$0")/../kapi_test.sh" 'no_memory/*'

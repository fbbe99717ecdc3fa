#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The kernel API's bounds on time and on interrupts.

exec "$(dirname "$0")/../kapi_test.sh" 'counted/*'

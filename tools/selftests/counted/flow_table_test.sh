#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# At a known speed, the sample's table has a known size when it is unloaded.

exec "$(dirname "$0")/../flow_table_test.sh" 100000

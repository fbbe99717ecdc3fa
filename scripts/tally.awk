# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: awk -f scripts/tally.awk LOG
#
# Turn the output of the guest's run-tests into one line per case: "passed",
# "failed" or "skipped", then its name.  A program that breaks its TAP plan, or
# exits badly with no failed case to show for it, is a failure of its own.
# After a failure come the last lines that were printed for it, each behind a "|".

function fail(what,    i) {
	print "failed", program ": " what
	for (i = lines > 20 ? lines - 20 : 0; i < lines; i++)
		print "|", substr(line[i], 1, 200)
}

function finish(status,    why) {
	if (status == "")
		why = "did not finish"
	else if (plan == "")
		why = "printed no plan, exit status " status
	else if (ran != plan)
		why = "ran " ran " of " plan " cases, exit status " status
	else if (plan == 0 && skip_all && (status == 0 || status == 4))
		print "skipped", program
	else if (plan == 0)
		why = "has no cases"
	else if (status != 0 && !failed && !(status == 4 && skipped))
		why = "exit status " status
	if (why != "")
		fail(why)
	program = ""
}

/^# run-tests: begin / { program = $4; plan = ""; ran = failed = skipped = lines = 0; next }
program == "" { next }
/^# run-tests: exit / { finish($4); next }
/^1\.\.[0-9]+/ { plan = substr($1, 4) + 0; skip_all = toupper($0) ~ /# SKIP/ }
/^(not )?ok( |$)/ {
	ran++
	if ($1 == "not") {
		failed++
		fail($0)
	} else if (toupper($0) ~ /# (SKIP|XFAIL)/) {
		skipped++
		print "skipped", program ": " $0
	} else {
		print "passed", program ": " $0
	}
	lines = 0
	next
}
NF { line[lines++] = $0 }
END { if (program != "") finish("") }

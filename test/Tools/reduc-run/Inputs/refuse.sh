#!/bin/sh
# Prints what reduc-run says on stderr, and succeeds only if that is one line,
# stdout is empty and the status is 1.

reduc-run "$@" >stdout.txt 2>stderr.txt
status=$?
cat stderr.txt
[ "$status" -eq 1 ] && [ ! -s stdout.txt ] && [ "$(wc -l <stderr.txt)" -eq 1 ]

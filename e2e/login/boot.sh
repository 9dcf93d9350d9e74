#!/bin/sh
# What the emulated machine runs at each boot. When this ends, it is switched off.
set -eu
if [ -e "$HOME/was-reset" ]; then
	./login.test -test.v -test.timeout 1h -test.run TestAfterTheReset
	echo "Both boots passed."
else
	./login.test -test.v -test.timeout 1h -test.run TestUpToTheReset
	touch "$HOME/was-reset"
	sync "$HOME/was-reset"
	echo b | sudo tee /proc/sysrq-trigger
fi

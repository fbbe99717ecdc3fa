# SPDX-License-Identifier: GPL-2.0-only

programs := bench
# WHEEL names Tor's source, which holds the timing wheel; run supplies it.
left-out := $(if $(WHEEL),peers/no_wheel.c,peers/wheel_%.c)
bench-sources := $(filter-out $(left-out),$(wildcard *.c peers/*.c))
cflags := $(if $(WHEEL),-isystem $(WHEEL)/src)
scripts := suite.sh
libs = -levent_core -lev $(shell pkg-config --libs libuv-static) -luring -lm
packages := libev-dev libevent-dev libuv1-dev liburing-dev pkgconf

include ../rules.mk

# Link again when the wheel comes or goes.
$(out)/peer.o: $(out)/$(if $(WHEEL),with,without)-wheel.d
$(out)/%-wheel.d:
	@mkdir -p $(@D) && $(RM) $(@D)/*-wheel.d && touch $@

# GO names a Go compiler, which only the "go" subject needs; run supplies one.
ifdef GO
all: $(out)/bench-go
stage: stage-go

$(out)/bench-go: $(wildcard go/*.go)
	$(call step,GO) CGO_ENABLED=0 GOCACHE=$(O)/go-cache $(GO) build -o $@ $^

.PHONY: stage-go
stage-go:
	@$(call link,$(out)/bench-go,$(DEST)/bench/bench-go) :
endif

# SPDX-License-Identifier: GPL-2.0-only

programs := bench
bench-sources := $(wildcard *.c peers/*.c)
scripts := suite.sh
libs = -levent_core -lev $(shell pkg-config --libs libuv-static) -luring -lm
packages := libev-dev libevent-dev libuv1-dev liburing-dev pkgconf

include ../rules.mk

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

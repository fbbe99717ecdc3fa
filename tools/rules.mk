# SPDX-License-Identifier: GPL-2.0-only
#
# The rules of every directory here.  Its Makefile sets what it needs of these,
# with paths relative to itself, and then includes this file:
#
#   programs       each is built from NAME.c, or from NAME-sources if that is set
#   shared         sources that any program may draw on, through an archive
#   cflags, libs   for every program; NAME-libs for one
#   scripts        files that go into the guest beside the programs
#   packages       Debian packages that the guest build installs first
#
# O=DIR builds outside the sources.

tools := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
O := $(tools)
out := $(O)/$(notdir $(CURDIR))
library := $(O)/lib/libktimer4.a

CFLAGS ?= -O2 -g
compile = $(CC) -std=gnu11 -D_GNU_SOURCE= -pthread -Wall -Wextra $(WERROR) -MMD -MP \
	  -I. $(cflags) -I$(tools)/lib -I$(tools)/../ktimer4/include/uapi $(CPPFLAGS) $(CFLAGS)
objects = $(patsubst %.c,$(out)/%.o,$(1))
sources = $(or $($(1)-sources),$(1).c)
binaries := $(addprefix $(out)/,$(programs))
archive := $(if $(shared),$(out)/shared.a)
all-objects := $(call objects,$(shared) $(foreach name,$(programs),$(call sources,$(name))))

# Announce a step, and hide its command unless V=1.
step = $(if $(V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,\
	printf '  %-7s %s\n' $(1) $(@:$(O)/%=tools/%);))

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all stage packages clean

all: $(binaries)
	@:

$(out)/%.o: %.c Makefile $(tools)/rules.mk
	@mkdir -p $(@D)
	$(call step,CC) $(compile) -c -o $@ $<

$(out)/%.a:
	$(call step,AR) $(RM) $@ && $(AR) rcs $@ $^

$(archive): $(call objects,$(shared))

$(binaries): $(out)/%: $$(call objects,$$(call sources,$$*)) $(archive) $(library)
	$(call step,LD) $(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $($*-libs) $(libs) $(LDLIBS)

# Link what the guest gets into DEST.
link = mkdir -p $(dir $(2)) && ln -s $(1) $(2) &&
stage:
	@$(foreach f,$(programs),$(call link,$(out)/$(f),$(DEST)/$(notdir $(out))/$(f))) \
	 $(foreach f,$(scripts),$(call link,$(CURDIR)/$(f),$(DEST)/$(notdir $(out))/$(f))) :

packages:
	@echo $(packages)

clean:
	@$(RM) $(binaries) $(archive) $(all-objects) $(all-objects:.o=.d)

-include $(all-objects:.o=.d)

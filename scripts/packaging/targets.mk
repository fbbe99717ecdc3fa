# SPDX-License-Identifier: GPL-2.0-only
#
# Installing and packaging.  Documentation/installing.rst has the variables.

version := $(shell sed -n 's/.*KTIMER4_VERSION "\(.*\)"/\1/p' ktimer4/version.h)
packaging := scripts/packaging

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
# udev and systemd look under no other prefix.
SYSTEMDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),$(PREFIX)/lib,/etc)

release = $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
soname := libktimer4.so.1
udev-rule = $(SYSTEMDIR)/udev/rules.d/60-ktimer4.rules
load-at-boot = $(SYSTEMDIR)/modules-load.d/ktimer4.conf
sysusers = $(SYSTEMDIR)/sysusers.d/ktimer4.conf
pkg-config = $(LIBDIR)/pkgconfig/ktimer4.pc

# $(call put,FILE,PATH[,MODE])
put = install -D -m $(or $(3),644) $(1) "$(DESTDIR)$(2)"

.PHONY: install install-user install-module install-system uninstall deb test-install

install: install-user install-module install-system ## Install, and load the module [PREFIX=/usr/local] [DESTDIR=dir]
ifeq ($(DESTDIR),)
	depmod $(release)
	systemd-sysusers $(sysusers)
	@$(packaging)/activate
endif

install-user: tools ## Install only the library, its headers and the command
	$(call put,tools/cli/ktimer4,$(BINDIR)/ktimer4,755)
	$(call put,tools/lib/libktimer4.a,$(LIBDIR)/libktimer4.a)
	$(call put,tools/lib/$(soname),$(LIBDIR)/$(soname))
	ln -sf $(soname) "$(DESTDIR)$(LIBDIR)/libktimer4.so"
	$(call put,tools/lib/ktimer4.h,$(INCLUDEDIR)/ktimer4.h)
	$(call put,ktimer4/include/uapi/linux/ktimer4.h,$(INCLUDEDIR)/linux/ktimer4.h)
	sed -e 's|@VERSION@|$(version)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		$(packaging)/ktimer4.pc.in | $(call put,/dev/stdin,$(pkg-config))
	@cd .build/man 2>/dev/null || { echo "No man pages: 'make man' builds them."; exit; }; \
	for page in man?/*; do $(call put,$$page,$(MANDIR)/$$page) || exit; done
ifeq ($(DESTDIR)$(shell id -u),0)
	ldconfig
endif
ifeq ($(DESTDIR),)
	@$(packaging)/check-paths $(LIBDIR)/$(soname) $(pkg-config)
endif

install-module: module
	$(call put,ktimer4.ko,/lib/modules/$(release)/updates/ktimer4.ko)
	$(packaging)/kernel-api install . "$(DESTDIR)/lib/modules/$(release)"

install-system:
	$(call put,$(packaging)/ktimer4.rules,$(udev-rule))
	$(call put,$(packaging)/ktimer4.modules,$(load-at-boot))
	$(call put,$(packaging)/ktimer4.sysusers,$(sysusers))

# The group and the loaded module are ours to remove only if install put them there.
uninstall: ## Undo install, given the same PREFIX and DESTDIR
ifeq ($(DESTDIR),)
	[ ! -e $(sysusers) ] || [ ! -d /sys/module/ktimer4 ] || rmmod ktimer4 || \
		{ echo "Stop what 'ktimer4 list' and lsmod show, then try again." >&2; exit 1; }
	[ ! -e $(sysusers) ] || ! getent group ktimer4 >/dev/null || groupdel ktimer4
endif
	[ ! -e "$(DESTDIR)$(sysusers)" ] || for kernel in "$(DESTDIR)"/lib/modules/*; do \
		[ -e "$$kernel/updates/ktimer4.ko" ] || continue; \
		rm "$$kernel/updates/ktimer4.ko" && $(packaging)/kernel-api remove "$$kernel" \
			$(if $(DESTDIR),,&& depmod "$${kernel##*/}") || exit; \
	done
	$(RM) $(addprefix "$(DESTDIR)",$(BINDIR)/ktimer4 $(pkg-config) \
		$(addprefix $(LIBDIR)/,libktimer4.a libktimer4.so $(soname)) \
		$(addprefix $(INCLUDEDIR)/,ktimer4.h linux/ktimer4.h) \
		$(addprefix $(MANDIR)/,man[149]/ktimer4.[149] man3/libktimer4.3 man3/kt4_*.3) \
		$(udev-rule) $(load-at-boot) $(sysusers))
ifeq ($(DESTDIR)$(shell id -u),0)
	ldconfig
endif

deb: ## Build Debian packages in .build/deb
	@$(packaging)/build-deb $(version)

test-install: ## Install, use and remove ktimer4 in a Debian guest [ONLY=deb|source]
	@$(packaging)/test-install $(ONLY)

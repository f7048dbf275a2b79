# make install    under PREFIX, and below DESTDIR if that is set; make uninstall undoes it
# make deb        a package in build/
# Lessons, presets and plot scripts are inside the program, so it needs no other file.
PREFIX ?= /usr/local

# A shell that is not bash leaves the ~ of PREFIX=~/.local as it is.
ROOT = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))

.PHONY: install uninstall deb
install: $(BUILD)/cachecheck $(BUILD)/cachecheck.1
	umask 022 && mkdir -p '$(ROOT)/bin' '$(ROOT)/share/man/man1' \
	    '$(ROOT)/share/bash-completion/completions' '$(ROOT)/share/doc/cachecheck/docs'
	install -m 755 $(BUILD)/cachecheck '$(ROOT)/bin'
	install -m 644 $(BUILD)/cachecheck.1 '$(ROOT)/share/man/man1'
	install -m 644 packaging/completion.sh '$(ROOT)/share/bash-completion/completions/cachecheck'
	install -m 644 README.md '$(ROOT)/share/doc/cachecheck'
	install -m 644 docs/*.md '$(ROOT)/share/doc/cachecheck/docs'

uninstall:
	rm -f '$(ROOT)/bin/cachecheck' '$(ROOT)/share/man/man1/cachecheck.1' \
	    '$(ROOT)/share/bash-completion/completions/cachecheck'
	rm -rf '$(ROOT)/share/doc/cachecheck'

deb:
	@scripts/packages.sh build deb
	@rm -rf $(BUILD)/deb
	@+$(SUBMAKE) -s install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	@packaging/deb.sh $(BUILD)/deb $(BUILD)

$(BUILD)/cachecheck.1: $(BUILD)/cachecheck packaging/manual-page.sh packaging/cachecheck.1.in
	packaging/manual-page.sh $(BUILD)/cachecheck <packaging/cachecheck.1.in >$@

# Installing from a checkout, and the release files. docs/install.md describes both.
include installer/packaging/owner.mk

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
ARCH = $(shell go env GOARCH)
STAGE = dist/stage
PACK = $(STAGE)/pack
NFPM = .tools/nfpm/nfpm
FYNE = .tools/fyne/fyne
MINGW = x86_64-w64-mingw32-gcc
BUILD_OCX = CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)'
DEB = dist/opencodex_$(VERSION)_$(ARCH).deb
CLI_DEB = dist/opencodex-cli_$(VERSION)_$(ARCH).deb
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
# What the scripts and templates of installer/packaging are told. The owner's words may hold quotes, so make passes those.
FACTS = PACK=$(PACK) NFPM=$(NFPM) VERSION=$(VERSION) ARCH=$(ARCH) SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH)
export MAINTAINER HOMEPAGE PROJECT_LICENSE METADATA_LICENSE

.PHONY: install install-cli uninstall $(PACK) stage stage-cli dist dist-linux dist-windows dist-ocx windows-ocx
.PHONY: lint-packages test-packages test-login test-wine

ifeq ($(shell uname),Darwin)
APP = $(HOME)/Applications/opencodex.app
# The underscore hides it from ./...
BUNDLE = $(STAGE)/_bundle

# fyne rewrites FyneApp.toml, so it packages from a copy. It wants to see Go source there, but builds none.
install: build $(FYNE) $(PACK)
	rm -rf $(BUNDLE) && mkdir -p $(BUNDLE)/assets "$(HOME)/Applications" "$(PREFIX)/bin"
	cp FyneApp.toml cmd/ocx-desktop/main.go bin/ocx-desktop $(BUNDLE) && cp assets/icon.png $(BUNDLE)/assets
	cd $(BUNDLE) && "$(CURDIR)/$(FYNE)" package -os darwin --exe ocx-desktop
	cp bin/ocx $(BUNDLE)/opencodex.app/Contents/MacOS
	$(PACK) notices bin/ocx bin/ocx-desktop >$(BUNDLE)/opencodex.app/Contents/Resources/THIRD-PARTY-NOTICES
	rm -rf "$(APP)" && mv $(BUNDLE)/opencodex.app "$(APP)"
	for name in ocx opencodex; do ln -sf "$(APP)/Contents/MacOS/ocx" "$(PREFIX)/bin/$$name"; done
	@echo "Installed $(APP) and $(PREFIX)/bin/ocx. Next: ocx init"

uninstall:
	if [ -x "$(PREFIX)/bin/ocx" ]; then "$(PREFIX)/bin/ocx" uninstall; fi
	rm -rf "$(APP)" "$(PREFIX)/bin/ocx" "$(PREFIX)/bin/opencodex"
else
install: stage
	$(STAGE)/opencodex/install.sh "$(PREFIX)"

install-cli: stage-cli
	$(STAGE)/opencodex-cli/install.sh "$(PREFIX)"

uninstall:
	installer/packaging/install.sh --remove "$(PREFIX)"
endif

$(PACK):
	CGO_ENABLED=0 go build -o $@ ./scripts/pack

stage: build $(PACK)
	$(FACTS) installer/packaging/stage.sh $(STAGE)/opencodex bin/ocx bin/ocx-desktop

stage-cli: bin/ocx $(PACK)
	$(FACTS) installer/packaging/stage.sh $(STAGE)/opencodex-cli bin/ocx

dist: dist-linux dist-windows dist-ocx
	cd dist && sha256sum opencodex*[-_]$(VERSION)[-_]* >SHA256SUMS

dist-linux: stage stage-cli $(NFPM)
	$(FACTS) GLIBC=$$(objdump -p bin/ocx-desktop | sed -n 's/.* GLIBC_\([0-9]\)/\1/p' | sort -V | tail -n 1) \
		installer/packaging/package.sh opencodex
	$(FACTS) installer/packaging/package.sh opencodex-cli
	tar -czf dist/opencodex-$(VERSION)-linux-$(ARCH).tar.gz -C $(STAGE) --owner 0 --group 0 --transform 's/^opencodex/&-$(VERSION)/S' opencodex

windows-ocx:
	GOOS=windows GOARCH=amd64 $(BUILD_OCX) -o $(STAGE)/windows/opencodex/ocx.exe ./cmd/ocx
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -ldflags '-s -w -H windowsgui' -o $(STAGE)/windows/opencodex/ocx-launcher.exe ./installer/launcher

dist-windows: windows-ocx $(PACK)
	@command -v $(MINGW) >/dev/null && command -v zip >/dev/null || { echo "Install the Debian packages gcc-mingw-w64-x86-64-win32 and zip." >&2; exit 1; }
	GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CC=$(MINGW) go build -ldflags '$(LDFLAGS) -H windowsgui' -o $(STAGE)/windows/opencodex/ocx-desktop.exe ./cmd/ocx-desktop
	cp docs/install.md $(wildcard LICENSE*) $(STAGE)/windows/opencodex
	$(PACK) notices $(STAGE)/windows/opencodex/*.exe >$(STAGE)/windows/opencodex/THIRD-PARTY-NOTICES.txt
	cd $(STAGE)/windows && zip -qr -FS ../../opencodex-$(VERSION)-windows-amd64.zip opencodex

# ocx alone, for machines with no desktop and for the Mac.
dist-ocx: $(PACK)
	for os in linux darwin; do for arch in amd64 arm64; do \
		GOOS=$$os GOARCH=$$arch $(BUILD_OCX) -o $(STAGE)/$$os-$$arch/ocx ./cmd/ocx && \
		$(PACK) notices $(STAGE)/$$os-$$arch/ocx >$(STAGE)/$$os-$$arch/THIRD-PARTY-NOTICES && \
		tar -czf dist/opencodex-$(VERSION)-cli-$$os-$$arch.tar.gz --owner 0 --group 0 $(wildcard LICENSE) \
			-C $(STAGE)/$$os-$$arch ocx THIRD-PARTY-NOTICES || exit; done; done

$(NFPM):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

$(FYNE):
	GOBIN='$(CURDIR)/$(@D)' go install fyne.io/tools/cmd/fyne@v1.7.4

# The contact is not ours to mend while owner.mk has none.
lint-packages: dist-linux
	@scripts/deps login
	lintian --fail-on error $(if $(MAINTAINER),,--suppress-tags bogus-mail-host,bogus-mail-host-in-debian-changelog) $(DEB) $(CLI_DEB)

# As root, on a machine that can be thrown away: it installs and removes the .deb, and adds and removes a user.
test-packages: dist-linux $(CODEX)
	go -C e2e test -c -tags packages -o '$(CURDIR)/$(STAGE)/install.test' ./install
	e2e/install/packages.sh $(DEB) $(STAGE)/install.test

# The commit of the last release, whose package test-login upgrades from.
RELEASED = 518704b
RELEASED_DEB = .tools/released-$(RELEASED).deb
MACHINE = .tools/login

test-login: lint-packages $(RELEASED_DEB) $(MACHINE)/disk.img $(CODEX)
	go -C e2e test -count 1 -timeout 30m -tags login -run TestMakeInstall ./login
	e2e/login/run.sh $(MACHINE) $(DEB) $(CLI_DEB) $(RELEASED_DEB) .tools/codex-$(firstword $(CODEX_VERSIONS))

$(RELEASED_DEB): | $(NFPM)
	rm -rf $(STAGE)/_released && mkdir -p $(STAGE)/_released
	git archive $(RELEASED) | tar -x -C $(STAGE)/_released
	$(MAKE) -C $(STAGE)/_released dist-linux VERSION=0.1.0 NFPM='$(CURDIR)/$(NFPM)'
	mv $(STAGE)/_released/dist/*.deb $@ && rm -rf $(STAGE)/_released

# Delete it after a change of image.sh.
$(MACHINE)/disk.img:
	@scripts/deps login
	mkdir -p $(@D)
	$(if $(filter 0,$(shell id -u)),,sudo) e2e/login/image.sh $(@D)

# Needs the Debian packages wine, wine64 and gcc-mingw-w64-x86-64-win32.
test-wine: windows-ocx $(CODEX) .tools/codex-windows
	OCX_EXE='$(CURDIR)/$(STAGE)/windows/opencodex/ocx.exe' go -C e2e test -count 1 -tags wine -run Wine -v ./install

# npm needs forcing to fetch another system's program.
.tools/codex-windows:
	npm install --no-audit --no-fund --force --prefix $@ @openai/codex@$(firstword $(CODEX_VERSIONS))-win32-x64

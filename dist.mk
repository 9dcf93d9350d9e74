# Installing from a checkout, and the release files. docs/install.md describes both.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
ARCH = $(shell go env GOARCH)
STAGE = dist/stage
NFPM = .tools/nfpm/nfpm
FYNE = .tools/fyne/fyne
MINGW = x86_64-w64-mingw32-gcc
BUILD_OCX = CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)'

.PHONY: install uninstall stage dist dist-linux dist-windows dist-ocx windows-ocx test-packages test-wine

ifeq ($(shell uname),Darwin)
APP = $(HOME)/Applications/opencodex.app
# The underscore hides it from ./...
BUNDLE = $(STAGE)/_bundle

# fyne rewrites FyneApp.toml, so it packages from a copy. It wants to see Go source there, but builds none.
install: build $(FYNE)
	rm -rf $(BUNDLE) && mkdir -p $(BUNDLE)/assets "$(HOME)/Applications" "$(PREFIX)/bin"
	cp FyneApp.toml cmd/ocx-desktop/main.go bin/ocx-desktop $(BUNDLE) && cp assets/icon.png $(BUNDLE)/assets
	cd $(BUNDLE) && "$(CURDIR)/$(FYNE)" package -os darwin --exe ocx-desktop
	cp bin/ocx $(BUNDLE)/opencodex.app/Contents/MacOS
	rm -rf "$(APP)" && mv $(BUNDLE)/opencodex.app "$(APP)"
	for name in ocx opencodex; do ln -sf "$(APP)/Contents/MacOS/ocx" "$(PREFIX)/bin/$$name"; done
	@echo "Installed $(APP) and $(PREFIX)/bin/ocx. Next: ocx init"

uninstall:
	if [ -x "$(PREFIX)/bin/ocx" ]; then "$(PREFIX)/bin/ocx" uninstall; fi
	rm -rf "$(APP)" "$(PREFIX)/bin/ocx" "$(PREFIX)/bin/opencodex"
else
install: stage
	$(STAGE)/linux/install.sh "$(PREFIX)"

uninstall:
	installer/packaging/install.sh --remove "$(PREFIX)"
endif

# What every Linux package holds, laid out as under a prefix.
stage: build
	rm -rf $(STAGE)/linux
	install -D -t $(STAGE)/linux installer/packaging/install.sh
	install -D -t $(STAGE)/linux/bin bin/ocx bin/ocx-desktop
	ln -s ocx $(STAGE)/linux/bin/opencodex
	install -D -m 644 -t $(STAGE)/linux/share/applications installer/packaging/opencodex.desktop
	install -D -m 644 assets/icon.png $(STAGE)/linux/share/icons/hicolor/512x512/apps/opencodex.png
	install -D -m 644 -t $(STAGE)/linux/share/doc/opencodex $(wildcard README.md CHANGELOG.md LICENSE*)
	install -D -m 644 -t $(STAGE)/linux/share/doc/opencodex/docs docs/*.md
	cd $(STAGE)/linux/share && mkdir -p bash-completion/completions zsh/site-functions fish/vendor_completions.d && \
		../bin/ocx completion bash >bash-completion/completions/ocx && \
		../bin/ocx completion zsh >zsh/site-functions/_ocx && \
		../bin/ocx completion fish >fish/vendor_completions.d/ocx.fish
	chmod -R u=rwX,go=rX $(STAGE)/linux

dist: dist-linux dist-windows dist-ocx
	cd dist && sha256sum opencodex[-_]$(VERSION)[-_]* >SHA256SUMS

dist-linux: stage $(NFPM)
	for format in deb rpm; do \
		VERSION=$(VERSION) ARCH=$(ARCH) GLIBC=$$(objdump -p bin/ocx-desktop | sed -n 's/.* GLIBC_\([0-9]\)/\1/p' | sort -V | tail -n 1) \
		$(NFPM) package -f installer/packaging/nfpm.yaml -p $$format -t dist/opencodex_$(VERSION)_$(ARCH).$$format || exit; done
	tar -czf dist/opencodex-$(VERSION)-linux-$(ARCH).tar.gz -C $(STAGE) --owner 0 --group 0 --transform 's/^linux/opencodex-$(VERSION)/' linux

windows-ocx:
	GOOS=windows GOARCH=amd64 $(BUILD_OCX) -o $(STAGE)/windows/opencodex/ocx.exe ./cmd/ocx
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -ldflags '-s -w -H windowsgui' -o $(STAGE)/windows/opencodex/ocx-launcher.exe ./installer/launcher

dist-windows: windows-ocx
	@command -v $(MINGW) >/dev/null && command -v zip >/dev/null || { echo "Install the Debian packages gcc-mingw-w64-x86-64-win32 and zip." >&2; exit 1; }
	GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CC=$(MINGW) go build -ldflags '$(LDFLAGS) -H windowsgui' -o $(STAGE)/windows/opencodex/ocx-desktop.exe ./cmd/ocx-desktop
	cp docs/install.md $(wildcard LICENSE*) $(STAGE)/windows/opencodex
	cd $(STAGE)/windows && zip -qr -FS ../../opencodex-$(VERSION)-windows-amd64.zip opencodex

# ocx alone, for machines with no desktop and for the Mac.
dist-ocx:
	for os in linux darwin; do for arch in amd64 arm64; do \
		GOOS=$$os GOARCH=$$arch $(BUILD_OCX) -o $(STAGE)/$$os-$$arch/ocx ./cmd/ocx && \
		tar -czf dist/opencodex-$(VERSION)-cli-$$os-$$arch.tar.gz -C $(STAGE)/$$os-$$arch --owner 0 --group 0 ocx || exit; done; done

$(NFPM):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

$(FYNE):
	GOBIN='$(CURDIR)/$(@D)' go install fyne.io/tools/cmd/fyne@v1.7.4

# As root, on a machine that can be thrown away: it installs and removes the .deb, and adds and removes a user.
test-packages: dist-linux $(CODEX)
	go -C e2e test -c -tags packages -o '$(CURDIR)/$(STAGE)/install.test' ./install
	e2e/install/packages.sh dist/opencodex_$(VERSION)_$(ARCH).deb $(STAGE)/install.test

# Needs the Debian packages wine, wine64 and gcc-mingw-w64-x86-64-win32.
test-wine: windows-ocx $(CODEX) .tools/codex-windows
	OCX_EXE='$(CURDIR)/$(STAGE)/windows/opencodex/ocx.exe' go -C e2e test -count 1 -tags wine -run Wine -v ./install

# npm needs forcing to fetch another system's program.
.tools/codex-windows:
	npm install --no-audit --no-fund --force --prefix $@ @openai/codex@$(firstword $(CODEX_VERSIONS))-win32-x64

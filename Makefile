VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null | sed 's/^v//' | grep . || echo 0.2.0-dev)
LDFLAGS = -s -w -X main.version=$(VERSION)

# The end-to-end tests run both; e2e/rig names the same two.
CODEX_VERSIONS = 0.177.4 0.146.0
CODEX = $(CODEX_VERSIONS:%=.tools/codex-%/node_modules/.bin/codex)
LINT_VERSION = 2.12.2
LINT = .tools/lint/bin/golangci-lint
LLAMA_VERSION = 9222
LLAMA = .tools/llama/bin/llama-server

# A Go that scripts/deps had to fetch comes first.
export PATH := $(CURDIR)/.tools/go/bin:$(PATH)

# The property tests draw the same cases each time. Another seed draws others.
export RAPID_SEED ?= 1

# What runs inside the service, and so under the race detector.
SERVICE = ./app/... ./internal/... ./proxy/...

.PHONY: run build quick test reference lint cross bench soak fuzz clean bin/ocx bin/ocx-desktop

run:
	@scripts/run

build: bin/ocx bin/ocx-desktop

# Most of an idle service's memory is its own program, so that is built small.
bin/ocx:
	@scripts/deps build
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS) -funcalign=16' -o $@ ./cmd/ocx

bin/ocx-desktop:
	@scripts/deps desktop
	go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/ocx-desktop

.tools/codex-%/node_modules/.bin/codex:
	@scripts/deps test
	npm install --no-audit --no-fund --prefix .tools/codex-$* @openai/codex@$*

# Without a conda client, e2e/llamacpp takes the system's llama-server, or fails with the remedy.
CONDA = $(shell command -v micromamba || command -v mamba || command -v conda || true)
$(LLAMA):
	$(if $(CONDA),$(CONDA) create -y -q -p '$(CURDIR)/.tools/llama' --override-channels -c conda-forge 'llama.cpp=$(LLAMA_VERSION)=cpu*')

# The unit tests. They need only Go: no Codex, display, apt or sudo.
quick:
	CGO_ENABLED=0 go test . ./docs $(SERVICE) ./installer/... ./scripts/... ./settings/... ./tray/menu ./tray/system

test: $(CODEX) $(LLAMA)
	@scripts/deps test
	@[ "$$(id -u)" = 0 ] || sudo -n true 2>/dev/null || sudo -v -p 'The test of the gate runs curl as the user nobody. Password: ' || true
	go -C e2e test ./safety
	go test -race -tags codex $(SERVICE)
	go test . ./docs ./installer/... ./scripts/... ./settings/... ./tray/...
	go -C e2e test -race ./soak
	go -C e2e test -p 1 -timeout 40m $$(go -C e2e list ./... | grep -v -e /safety -e /soak)

# Writes the generated parts of the manual.
reference:
	go test ./app/setting ./app/cli ./docs -run TheManualHas -update

$(LINT):
	if command -v micromamba >/dev/null; \
	then micromamba create -y -q -p '$(CURDIR)/.tools/lint' -c conda-forge golangci-lint=$(LINT_VERSION); \
	else GOBIN='$(CURDIR)/.tools/lint/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); fi

lint: $(LINT)
	@scripts/deps desktop
	go vet ./...
	go -C e2e vet ./...
	$(LINT) run ./...
	cd e2e && ../$(LINT) run ./...

cross:
	for os in windows darwin; do for arch in amd64 arm64; do \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -o /dev/null ./cmd/ocx || exit; done; \
		CGO_ENABLED=0 GOOS=$$os go vet ./cmd/ocx ./installer/... $(SERVICE) || exit; done

# BENCH passes flags, as in: make bench BENCH='-rounds 3 -only long'
bench: build $(CODEX)
	go -C e2e run ./bench -ocx '$(CURDIR)/bin/ocx' $(BENCH)
	OCX_BIN='$(CURDIR)/bin/ocx' go -C e2e test -run '^$$' -bench . -benchtime 1x ./bench/bill

soak: $(CODEX)
	go -C e2e test -count 1 -timeout 60m -v -run TestSoak ./soak -args -requests 100000

FUZZTIME ?= 10m
fuzz:
	for target in proxy/responses:Parse proxy/sse:Reader proxy/subagent:Task app/codex/tomledit:Splice; do \
		go test ./$${target%:*} -run '^$$' -fuzz Fuzz$${target#*:} -fuzztime $(FUZZTIME) -fuzzminimizetime 0 || exit; done

clean:
	rm -rf bin dist

-include desktop.mk dist.mk models.mk

# make bench    build acp-bench and do the default run (ARGS adds flags)
# make test     run the tests
# make lint     run golangci-lint
# make dist     build release archives in dist/

# One setting for every target, and for gate's builds, so that all share a build cache.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

EXE := $(shell go env GOEXE)
BIN := bin/acp-bench$(EXE)
NEWEST_GO := go1.27.5
LINT_VERSION := 2.12.2
LINT_DIR := bin/golangci-lint-$(LINT_VERSION)
LINT := $(LINT_DIR)/bin/golangci-lint$(EXE)
MODULE := github.com/acp-bench/acp-bench
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64

COMMIT := $(shell git rev-parse HEAD 2>/dev/null)$(shell test -z "$$(git status --porcelain 2>/dev/null)" || echo +dirty)
BUILD := go build -ldflags '-X $(MODULE)/internal/host.commit=$(COMMIT)'

.PHONY: bench build test test-newest race arm64 limits soak lint generate dist record shard report reference clean

bench: build
	$(BIN) run $(ARGS)

build:
	$(BUILD) -o $(BIN) ./cmd/acp-bench

PACKAGES ?= ./...

test:
	go test $(PACKAGES)

# encoding/json was rewritten in Go 1.27, and go.mod allows 1.26.
test-newest:
	GOTOOLCHAIN=$(NEWEST_GO) go test $(PACKAGES)

race:
	go test -race $(PACKAGES)

# The code that differs by processor, and what rests on it. It needs qemu-user.
arm64:
	GOOS=linux GOARCH=arm64 go test -exec qemu-aarch64 ./codec/... ./internal/jsonscan ./strategies/... ./peer/...

# The limits at their real sizes, which moves gigabytes.
limits:
	ACP_BENCH_FULL=1 go test -count 1 -timeout 30m ./internal/e2e/limits

soak:
	ACP_BENCH_SOAK=1000000 go test -count 1 -timeout 30m -run Soak -v ./internal/e2e/limits

# The linter caches findings by content but with their paths. From a cache shared with
# another checkout, it would look there for the nolint directives, and may not find them.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: $(LINT)
	go vet ./...
	$(LINT) run
	for module in examples/*/go.mod; do (cd "$${module%/*}" && "$(CURDIR)/$(LINT)" run) || exit; done

# conda-forge's build, where it can be had, spares minutes of compiling.
$(LINT):
	command -v micromamba >/dev/null && micromamba create -y -q -p "$(CURDIR)/$(LINT_DIR)" -c conda-forge golangci-lint=$(LINT_VERSION) || \
		GOBIN="$(CURDIR)/$(@D)" go install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

generate:
	go generate ./acp

dist: $(PLATFORMS:%=dist-%)

dist-%:
	rm -rf dist/$* && mkdir -p dist/$*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) $(BUILD) -o dist/$*/ ./cmd/acp-bench
	cp -R README.md docs dist/$*
	cd dist/$* && tar -czf ../acp-bench_$*.tar.gz *
	rm -rf dist/$*

# The runs that the docs cite. They want a quiet machine, Node.js, Python, Rust and half an hour.
reference: export GOTOOLCHAIN := $(NEWEST_GO)
reference: build
	$(MAKE) -C examples build
	rm -rf results/new results/new-quick
	$(BIN) run --out results/new-quick
	$(BIN) run --preset full --out results/new --expect examples/bin/known-failures.txt \
		--subject acp-go-sdk=examples/bin/acp-go-sdk --subject mcp-go-sdk=examples/bin/mcp-go-sdk \
		--subject typescript-sdk='node examples/typescript-sdk/subject.js' --subject rust-sdk=examples/bin/rust-sdk \
		--subject python-sdk='examples/bin/venv/bin/python examples/python-sdk/subject.py' \
		--reference bare=examples/bin/bare --reference bare-sonic='examples/bin/bare -sonic' --timeout 3s
	$(BIN) profile --codec std,direct --shape file,list --out results/new
	$(BIN) profile --codec direct --strategy single --path stdio --size 1KB,1MB --out results/new
	rm -rf results/reference results/quick
	mv results/new results/reference && mv results/new-quick results/quick

clean:
	rm -rf bin dist

# The workflows in .github are thin over these three and action.yml, which .ci/targets tries.
SUMMARY ?= /dev/stdout

record: build
	.ci/record $(BIN) $(ARGS) >> '$(SUMMARY)'

shard: build
	$(BIN) run --preset full --shard '$(SHARD)' --out 'results/shards/$(subst /,-of-,$(SHARD))' $(ARGS)

report: build
	$(BIN) report results/shards/* --out results/full --format markdown >> '$(SUMMARY)'

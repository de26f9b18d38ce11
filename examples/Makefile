# make rank-python     rank three designs inside the Python SDK
# make rank-sdks       check and time the five SDKs in one run
# make build           build every example
# make check           test them all (-j helps: the SDKs' failures are timeouts)
# make known-failures  renew the SDKs' lists of known failures
#
# ARGS adds flags to a ranking. ACP_BENCH names a build to use in place of this clone's.

ACP_BENCH ?= ../bin/acp-bench
GO_EXAMPLES := acp-go-sdk mcp-go-sdk strategy go-types bare
SDKS := acp-go-sdk mcp-go-sdk typescript-sdk python-sdk rust-sdk
DESIGNS := gate persite single
TIMEOUT := --timeout 3s
export CARGO_TARGET_DIR ?= $(CURDIR)/bin/cargo

# Each SDK's command.
acp-go-sdk := bin/acp-go-sdk
mcp-go-sdk := bin/mcp-go-sdk
typescript-sdk := node typescript-sdk/subject.js
python-sdk := bin/venv/bin/python python-sdk/subject.py
rust-sdk := bin/rust-sdk

subject = --subject '$(1)=$($(1))'
python-designs := $(call subject,python-sdk) $(foreach d,$(DESIGNS),--subject '$(d)=$(python-sdk) --design $(d)')

.PHONY: build build-sdks rank-python rank-sdks known-failures ../bin/acp-bench bin/rust-sdk $(GO_EXAMPLES:%=bin/%)
.PHONY: check check-references check-sdks check-python-sdk check-validation check-python check-strategy check-go-types

build: build-sdks $(GO_EXAMPLES:%=bin/%)
build-sdks: bin/acp-go-sdk bin/mcp-go-sdk typescript-sdk/node_modules bin/venv bin/rust-sdk bin/known-failures.txt
built-acp-bench := $(filter ../bin/acp-bench,$(ACP_BENCH))

../bin/acp-bench:
	$(MAKE) -C .. build

$(GO_EXAMPLES:%=bin/%): bin/%:
	cd $* && go build -o ../$@ .

typescript-sdk/node_modules: typescript-sdk/package-lock.json
	cd typescript-sdk && npm ci --no-audit --no-fund
	touch $@

bin/venv: python-sdk/requirements.txt
	python3 -m venv $@ && $@/bin/pip install --quiet --disable-pip-version-check -r $< || { rm -rf $@; false; }
	touch $@

bin/rust-sdk:
	cargo build --quiet --release --locked --manifest-path rust-sdk/Cargo.toml
	mkdir -p bin && cp "$(CARGO_TARGET_DIR)/release/rust-sdk" $@.new && mv $@.new $@

# One list for all five, in which each line names its subject.
bin/known-failures.txt: $(SDKS:%=%/known-failures.txt)
	mkdir -p bin
	for sdk in $(SDKS); do sed -n "/subject=/!s/^[a-z].*/& subject=$$sdk/; /subject=$$sdk/p" $$sdk/known-failures.txt; done > $@

rank-python: bin/venv $(built-acp-bench)
	"$(ACP_BENCH)" run --only-subjects $(python-designs) --expect python-sdk/known-failures.txt \
		--shape file,raw --size 100B,10KB,1MB $(TIMEOUT) $(ARGS)

rank-sdks: build-sdks $(built-acp-bench)
	"$(ACP_BENCH)" run --only-subjects $(foreach sdk,$(SDKS),$(call subject,$(sdk))) --expect bin/known-failures.txt \
		--shape file,list --size 1KB,1MB $(TIMEOUT) $(ARGS)

# A check that finds failures exits 1.
known-failures: build-sdks $(built-acp-bench)
	$(foreach sdk,$(filter-out python-sdk,$(SDKS)),\
		{ "$(ACP_BENCH)" check $(call subject,$(sdk)) $(TIMEOUT) --format expect > $(sdk)/known-failures.txt || test $$? = 1; } &&) \
		{ "$(ACP_BENCH)" check $(python-designs) $(TIMEOUT) --format expect > python-sdk/known-failures.txt || test $$? = 1; }

check: check-references check-sdks check-python-sdk check-validation check-python check-strategy check-go-types

# $(call timed,RUN,FILE,N) tests that a run has N samples of outside programs in one of its files.
timed = test "$$(grep -c '^Benchmark.*codec=own' $(1)/$(2).txt)" = $(3)

# $(call ranks,TARGET,FLAGS,N) tests that each subject fails just what its list says, and is then timed.
define ranks
	rm -rf bin/$(1)
	$(MAKE) -o build-sdks $(1) ARGS='--rounds 2 --out bin/$(1) $(2)' >bin/$(1).out 2>bin/$(1).log || { cat bin/$(1).log; false; }
	! grep 'known failures' bin/$(1).log
	$(call timed,bin/$(1),reference,$(3))
endef

check-sdks: build-sdks $(built-acp-bench)
	$(call ranks,rank-sdks,--shape raw,60)

check-python-sdk: bin/venv $(built-acp-bench)
	$(call ranks,rank-python,,48)

# Up to 1.1, the SDK put the input that it rejected in its error's data. There, a
# per-site design that trusts the SDK's own errors leaves its caller waiting.
on-1.1 = "$(ACP_BENCH)" check --case error/validation --subject 'persite=env PYTHONPATH=bin/sdk-1.1 bin/venv/bin/python $(1)/subject.py --design persite'

check-validation: bin/venv $(built-acp-bench)
	rm -rf bin/sdk-1.1 bin/trusting && cp -R python-sdk bin/trusting
	bin/venv/bin/pip install --quiet --disable-pip-version-check --no-deps --target bin/sdk-1.1 agent-client-protocol==1.1.0
	sed 's/if "error" in reply:/if "error" in reply and reply["error"]["code"] != -32602:/' python-sdk/designs.py > bin/trusting/designs.py
	$(call on-1.1,python-sdk)
	$(call on-1.1,bin/trusting) | grep '^FAIL  error/validation'

# A run puts each --subject through the suite, and verifies the replies that it times.
check-references: bin/strategy bin/bare $(built-acp-bench)
	rm -rf bin/run
	"$(ACP_BENCH)" run --path stdio --shape file,list,raw --size 1KB --strategy single --codec std --rounds 2 --out bin/run \
		--subject 'python=python3 python/subject.py' --subject hybrid=bin/strategy \
		--reference bare=bin/bare --reference 'bare-sonic=bin/bare -sonic'
	$(call timed,bin/run,bench,12)
	$(call timed,bin/run,reference,12)

# The steps of docs/your-sdk.md, on one cell.
variant = python3 python/subject.py --text-input --design $(1)
variants = $(foreach d,$(DESIGNS),--subject '$(d)=$(call variant,$(d))') --expect python/known-failures.txt
gate = "$(ACP_BENCH)" gate --expect python/known-failures.txt --path stdio --shape raw --size 100KB --threshold 20% --budget 10s \
	--base-cmd '$(call variant,single)' --head-cmd

check-python: $(built-acp-bench)
	"$(ACP_BENCH)" check $(foreach d,$(DESIGNS),--subject '$(d)-py=python3 python/subject.py --design $(d)')
	rm -rf bin/variants && mkdir -p bin
	"$(ACP_BENCH)" run --only-subjects $(variants) --shape raw --size 100KB --rounds 2 --out bin/variants --format json | \
		python3 -c 'import json, sys; assert json.load(sys.stdin)["headline"]["provisional"]'
	$(gate) '$(call variant,single)'
	$(gate) '$(call variant,gate)' 2>&1 | grep '^acp-bench: failed: .* is worse'
	sed 's/allow_nan=False/allow_nan=True/' python/subject.py > bin/lax.py
	$(gate) 'python3 bin/lax.py --text-input' 2>&1 | grep '^acp-bench: failed: .*result/nan'

check-strategy:
	cd strategy && go test .

check-go-types: bin/go-types
	rm -rf bin/own
	bin/go-types run --codec std --path wrap --size 1KB --rounds 2 --out bin/own >/dev/null
	test "$$(grep -c '^Benchmark.*shape=sessions' bin/own/bench.txt)" = 8

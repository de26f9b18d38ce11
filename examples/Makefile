# make build
# make check ACP_BENCH=/path/to/acp-bench    (-j helps: the SDKs' failures are timeouts)

ACP_BENCH ?= acp-bench
GO_EXAMPLES := acp-go-sdk mcp-go-sdk strategy go-types bare
SDKS := acp-go-sdk mcp-go-sdk typescript-sdk
DESIGNS := gate persite single

acp-go-sdk := acp-go-sdk=bin/acp-go-sdk
mcp-go-sdk := mcp-go-sdk=bin/mcp-go-sdk
typescript-sdk := typescript-sdk=node typescript-sdk/subject.js

.PHONY: build check check-sdks check-python check-variants check-strategy check-go-types $(GO_EXAMPLES:%=bin/%)

build: $(GO_EXAMPLES:%=bin/%) typescript-sdk/node_modules

$(GO_EXAMPLES:%=bin/%): bin/%:
	cd $* && go vet . && go build -o ../$@ .

typescript-sdk/node_modules: typescript-sdk/package-lock.json
	cd typescript-sdk && npm ci --no-audit --no-fund
	touch $@

# A run puts each --subject through the suite, and verifies every reply that it times.
check: check-sdks check-python check-variants check-strategy check-go-types
	rm -rf bin/run
	"$(ACP_BENCH)" run --path stdio --shape file,list,raw --size 1KB --strategy single --codec std --rounds 2 --out bin/run \
		--subject 'python=python3 python/subject.py' --subject hybrid=bin/strategy \
		--reference bare=bin/bare --reference 'bare-sonic=bin/bare -sonic'
	test "$$(grep -c '^Benchmark.*codec=own' bin/run/bench.txt)" = 12
	test "$$(grep -c '^Benchmark.*codec=own' bin/run/reference.txt)" = 12

# Each SDK fails just what its list says, and is ranked provisionally. A listed case that passes gets a warning.
check-sdks: build
	rm -rf bin/sdks
	for sdk in $(SDKS); do sed -n "s/^[a-z][^#]*/& subject=$$sdk /p" $$sdk/known-failures.txt; done > bin/sdks-known.txt
	"$(ACP_BENCH)" run --only-subjects $(foreach sdk,$(SDKS),--subject '$($(sdk))') --expect bin/sdks-known.txt \
		--shape file,list,raw --size 1KB --rounds 2 --out bin/sdks >/dev/null 2>bin/sdks.log || { cat bin/sdks.log; false; }
	! grep 'known failures' bin/sdks.log
	test "$$(grep -c '^Benchmark.*codec=own' bin/sdks/reference.txt)" = 18

check-python:
	"$(ACP_BENCH)" check $(foreach d,$(DESIGNS),--subject '$(d)-py=python3 python/subject.py --design $(d)')

# The steps of docs/your-sdk.md, on one cell.
variant = python3 python/subject.py --text-input --design $(1)
variants = $(foreach d,$(DESIGNS),--subject '$(d)=$(call variant,$(d))') --expect python/known-failures.txt
gate = "$(ACP_BENCH)" gate --expect python/known-failures.txt --path stdio --shape raw --size 100KB --threshold 20% --budget 10s \
	--base-cmd '$(call variant,single)' --head-cmd

check-variants:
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

# make build
# make check ACP_BENCH=/path/to/acp-bench    (-j helps: the SDKs' failures are timeouts)

ACP_BENCH ?= acp-bench
GO_EXAMPLES := acp-go-sdk mcp-go-sdk strategy bare
SDKS := acp-go-sdk mcp-go-sdk typescript-sdk
DESIGNS := gate persite single

acp-go-sdk := acp-go-sdk=bin/acp-go-sdk
mcp-go-sdk := mcp-go-sdk=bin/mcp-go-sdk
typescript-sdk := typescript-sdk=node typescript-sdk/subject.js

.PHONY: build check check-python check-strategy check-docs $(GO_EXAMPLES:%=bin/%) $(SDKS:%=check-%)

build: $(GO_EXAMPLES:%=bin/%) typescript-sdk/node_modules

$(GO_EXAMPLES:%=bin/%): bin/%:
	cd $* && go vet . && go build -o ../$@ .

typescript-sdk/node_modules: typescript-sdk/package-lock.json
	cd typescript-sdk && npm ci --no-audit --no-fund
	touch $@

# A run puts each --subject through the suite, and verifies every reply that it times.
check: $(SDKS:%=check-%) check-python check-strategy check-docs
	rm -rf bin/run
	"$(ACP_BENCH)" run --path stdio --shape file,list,raw --size 1KB --strategy single --codec std --rounds 2 --out bin/run \
		--subject 'python=python3 python/subject.py' --subject hybrid=bin/strategy \
		--reference bare=bin/bare --reference 'bare-sonic=bin/bare -sonic' \
		$(foreach sdk,$(SDKS),--reference '$($(sdk))')
	test "$$(grep -c '^Benchmark.*codec=own' bin/run/bench.txt)" = 12
	test "$$(grep -c '^Benchmark.*codec=own' bin/run/reference.txt)" = 30

$(SDKS:%=check-%): check-%: build
	"$(ACP_BENCH)" check --subject '$($*)' --expect $*/known-failures.txt

check-python:
	"$(ACP_BENCH)" check $(foreach d,$(DESIGNS),--subject '$(d)-py=python3 python/subject.py --design $(d)')
	"$(ACP_BENCH)" check $(foreach d,$(DESIGNS),--subject '$(d)-py=python3 python/subject.py --design $(d) --text-input') \
		--expect python/known-failures.txt

check-strategy:
	cd strategy && go test .

# The manual prints these files whole.
check-docs: build
	sed -n '/^```python$$/,/^```$$/{/^```/!p;}' ../docs/extending.md | diff python/subject.py -
	sed -n '/^```go$$/,/^```$$/{/^```/!p;}' ../docs/extending.md > bin/extending.txt
	cat strategy/main.go strategy/main_test.go | diff - bin/extending.txt

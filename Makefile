# One set of compiler flags for every target, so that they share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(GOFLAGS) -trimpath -buildvcs=false)

MODULE := github.com/velero-policies/velero-policies
VELERO := github.com/vmware-tanzu/velero
VELERO_VERSION := $(shell awk '$$1 == "$(VELERO)" { print $$2 }' go.mod)
FORK := GOWORK=off go run ./hack/fork
PKGS ?= ./...
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
TAGS := integration,bench,e2e

LDFLAGS = -s -w -X $(VELERO)/pkg/buildinfo.Version=$(VELERO_VERSION) \
	-X $(VELERO)/pkg/buildinfo.GitSHA=$(shell git rev-parse HEAD 2>/dev/null) \
	-X $(VELERO)/pkg/buildinfo.GitTreeState=$(if $(shell git status --porcelain 2>/dev/null),dirty,clean) \
	-X $(MODULE)/internal/version.Image=$(IMAGE)

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.NOTPARALLEL:

include hack/programs.mk
include hack/image.mk
include hack/e2e.mk

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: tree ## Build bin/velero
	@echo "Building bin/velero (the first build takes several minutes)"
	@go build -ldflags '$(LDFLAGS)' -o bin/velero ./cmd/velero

.PHONY: install
install: build ## Install the binary in PREFIX/bin: [PREFIX=/usr/local]
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 0755 bin/velero '$(DESTDIR)$(PREFIX)/bin/velero'

.PHONY: dist
dist: tree ## Write CLI archives and their checksums to dist/: [PLATFORMS='linux/amd64 ...']
	@go run ./hack/dist -name velero-$(VELERO_VERSION)-policies -package ./cmd/velero -ldflags '$(LDFLAGS)' $(PLATFORMS)

.PHONY: tree
tree: ## Apply patches/ to Velero in _build/velero
	@$(FORK) tree

.PHONY: patches
patches: ## Save the commits in _build/velero to patches/
	@$(FORK) save

.PHONY: bump
bump: ## Move the patches to another Velero release: VERSION=v1.18.4
	$(if $(VERSION),,$(error Name the release, as in: make bump VERSION=$(VELERO_VERSION)))
	@$(FORK) bump '$(VERSION)'

.PHONY: check-patches
check-patches: programs ## Prove that each patch's tests fail without its code
	@KUBEBUILDER_ASSETS='$(CURDIR)/$(PROGRAMS)' $(FORK) check

.PHONY: test
test: test-unit test-velero test-integration ## Run the three targets below

.PHONY: test-unit
test-unit: tree ## Run our unit tests
	go test -vet=off $(PKGS)

.PHONY: test-velero
test-velero: tree programs ## Run the tests of each Velero package that a patch touches
	KUBEBUILDER_ASSETS='$(CURDIR)/$(PROGRAMS)' go test -vet=off $$($(FORK) packages)

.PHONY: test-integration
test-integration: build programs stock ## Run the suites on a real control plane: [SUITE=jobs] [FOCUS=text]
	go test -vet=off -count=1 -timeout=30m -tags=integration ./test/integration/$(or $(SUITE),...) $(if $(FOCUS),-v -ginkgo.focus='$(FOCUS)')

.PHONY: bench
bench: build programs stock ## Measure ours beside stock Velero: [RUN=regexp]
	go test -vet=off -count=1 -timeout=90m -tags=bench -v -run='$(RUN)' ./test/bench

.PHONY: vet
vet: tree ## Type-check our code
	go vet -tags=$(TAGS) $(PKGS)
	GOWORK=off go vet -C hack/image ./...

.PHONY: lint
lint: tree ## Run golangci-lint on our code
	golangci-lint run --allow-serial-runners $(PKGS)
	cd hack/image && GOWORK=off golangci-lint run --allow-serial-runners

GENERATED := pkg/apis/criu/v1/zz_generated.deepcopy.go config/crd/criu.org_checkpointrestoreoperators.yaml config/rbac/role.yaml docs/cli.md
# $(call generate,ROOT) writes the files above under ROOT.
generate = GOWORK=off $(PROGRAMS)/controller-gen object crd rbac:roleName=velero-checkpoint-retention \
	paths=./pkg/apis/... paths=./pkg/checkpoint output:object:dir=$(1)/pkg/apis/criu/v1 output:crd:dir=$(1)/config/crd output:rbac:dir=$(1)/config/rbac \
	&& mkdir -p $(1)/docs && GOWORK=off go run ./hack/clidoc -list-stock | go run ./hack/clidoc -o $(1)/docs/cli.md

.PHONY: generate
generate: tree $(PROGRAMS)/controller-gen ## Generate the CRD, the RBAC role, the deep-copy code and the CLI reference
	$(call generate,.)

.PHONY: check-generated
check-generated: tree $(PROGRAMS)/controller-gen ## Fail when a generated file is stale
	@rm -rf _build/generated && $(call generate,_build/generated)
	@for file in $(GENERATED); do diff -u $$file _build/generated/$$file || { echo "$$file is stale: run make generate" >&2; exit 1; }; done

.PHONY: demo
demo: build programs ## Show each feature on a real control plane: [KEEP=1] leaves it up
	@go build -o _build/demo ./test/demo
	@_build/demo $(if $(filter-out 0,$(KEEP)),-keep)

.PHONY: vulncheck
vulncheck: tree ## Look for known vulnerabilities in code that the binary reaches
	GOWORK=off GOBIN='$(CURDIR)/$(PROGRAMS)' go install golang.org/x/vuln/cmd/govulncheck@v1.10.0
	$(PROGRAMS)/govulncheck ./cmd/velero

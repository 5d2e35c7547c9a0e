E2E := _build/e2e
# The last folder is the one that .ci/install-e2e fills.
E2E_PATH = $(CURDIR)/$(PROGRAMS):$(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(PATH):$(CURDIR)/$(E2E)/tools/bin
ONENODE = PATH='$(E2E_PATH)' $(E2E)/onenode -logs $(E2E)/logs -packer $(PACKER) \
	-stock $(PROGRAMS)/stock/velero -restore-helper $(E2E)/velero-restore-helper
TILT_CI = tilt ci --port 0 --timeout 45m $(if $(KUBE_CONTEXT),--context '$(KUBE_CONTEXT)') -- --focus='$(FOCUS)'

.PHONY: e2e
e2e: ## Run `tilt ci` on a one-node cluster (as root), or on a local one: [KUBE_CONTEXT=kind-kind] [FOCUS=text]
ifdef KUBE_CONTEXT
	$(TILT_CI)
else
e2e: onenode
	@PATH='$(E2E_PATH)' go test -vet=off -count=1 -tags=e2e ./test/e2e/onenode
	@$(ONENODE) $(TILT_CI)
endif

.PHONY: e2e-shell
e2e-shell: onenode ## Open a shell on a one-node cluster (as root), for `tilt up` or kubectl: [COMMAND=...]
	@$(ONENODE) $(or $(COMMAND),bash)

# Nothing can be downloaded on that cluster's network, so all that Tilt builds there is built here first.
.PHONY: onenode
onenode: build e2e-suite programs $(PACKER)
	@go build -o $(E2E)/ ./test/e2e/onenode $(VELERO)/cmd/velero-restore-helper

.PHONY: e2e-suite
e2e-suite: tree stock
	@go test -vet=off -tags=e2e -c -ldflags '-s -w' -o $(E2E)/e2e.test ./test/e2e

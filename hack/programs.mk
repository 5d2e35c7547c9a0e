# The programs of the test cluster. Each is pinned by a module under hack/tools,
# apart from the product's, and built once into $(PROGRAMS).
PROGRAMS := _build/programs
KUBERNETES_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2 }' hack/tools/kubernetes/go.mod)
KUBERNETES_PROGRAMS := kube-apiserver kube-controller-manager

# $(call build-tool,MODULE,PACKAGE[,LDFLAGS]) builds the target from hack/tools/MODULE.
build-tool = echo "Building $(@F), once"; \
	GOWORK=off go build -C hack/tools/$(1) -ldflags '-s -w $(3)' -o '$(CURDIR)/$@' $(2) && touch $@

.PHONY: programs
programs: $(addprefix $(PROGRAMS)/,etcd versitygw velero-plugin-for-aws $(KUBERNETES_PROGRAMS))

$(PROGRAMS)/etcd: hack/tools/kubernetes/go.mod
	@$(call build-tool,kubernetes,go.etcd.io/etcd/server/v3)

$(PROGRAMS)/versitygw: hack/tools/s3/go.mod
	@$(call build-tool,s3,github.com/versity/versitygw/cmd/versitygw)

$(PROGRAMS)/velero-plugin-for-aws: hack/tools/plugin/go.mod
	@$(call build-tool,plugin,github.com/vmware-tanzu/velero-plugin-for-aws/velero-plugin-for-aws)

$(PROGRAMS)/controller-gen: hack/tools/generate/go.mod
	@$(call build-tool,generate,sigs.k8s.io/controller-tools/cmd/controller-gen)

# Kubernetes is slow to compile, so take it ready-made where that is possible.
ifeq ($(words $(wildcard $(addprefix $(KUBEBUILDER_ASSETS)/,$(KUBERNETES_PROGRAMS)))),2)
$(PROGRAMS)/kube-%: hack/tools/kubernetes/go.mod
	@mkdir -p $(@D) && cp -f '$(KUBEBUILDER_ASSETS)/$(@F)' $@
else ifneq ($(shell command -v micromamba),)
_build/kubernetes-$(KUBERNETES_VERSION):
	@echo "Installing Kubernetes $(KUBERNETES_VERSION) from conda-forge, once"
	@micromamba create --yes --prefix '$(CURDIR)/$@' --channel conda-forge kubernetes-server=$(KUBERNETES_VERSION:v%=%)

$(PROGRAMS)/kube-%: hack/tools/kubernetes/go.mod | _build/kubernetes-$(KUBERNETES_VERSION)
	@mkdir -p $(@D) && cp -f $|/bin/$(@F) $@
else
$(PROGRAMS)/kube-%: hack/tools/kubernetes/go.mod
	@echo "Compiling Kubernetes takes about 20 CPU minutes in all. To skip that, put micromamba on the PATH,"
	@echo "or set KUBEBUILDER_ASSETS to a folder that holds $(KUBERNETES_PROGRAMS)."
	@$(call build-tool,kubernetes,k8s.io/kubernetes/cmd/$(@F),-X k8s.io/component-base/version.gitVersion=$(KUBERNETES_VERSION))
endif

# The baseline: the pinned module, unpatched. Only its listener on port 8080,
# which no flag of stock's moves, is turned off, so that several can run at once.
.PHONY: stock
stock: $(PROGRAMS)/stock-$(VELERO_VERSION)/velero

$(PROGRAMS)/stock-$(VELERO_VERSION)/velero:
	@echo "Building stock Velero $(VELERO_VERSION), once"
	@GOWORK=off go build -o $@ -ldflags '-s -w -X $(VELERO)/pkg/buildinfo.Version=$(VELERO_VERSION) -X sigs.k8s.io/controller-runtime/pkg/metrics/server.DefaultBindAddress=0' $(VELERO)/cmd/velero
	@ln -sfn stock-$(VELERO_VERSION) $(PROGRAMS)/stock

ARCH ?= $(shell go env GOARCH)
PACKER := _build/image/packer
IMAGE_ROOT = _build/image/$(ARCH)
IMAGE_TAR ?= dist/velero-image.tar

ifneq ($(filter image,$(MAKECMDGOALS)),)
$(if $(IMAGE),,$(error Name the image, as in: make image IMAGE=registry.example.com/velero:$(VELERO_VERSION)-policies))
$(if $(filter amd64 arm64,$(ARCH)),,$(error ARCH is $(ARCH): use amd64 or arm64))
endif

$(PACKER): $(wildcard hack/image/*)
	@GOWORK=off go build -C hack/image -o '$(CURDIR)/$@' . && touch $@

.PHONY: image
image: build $(PACKER) ## Write dist/velero-image.tar: IMAGE=NAME:TAG [ARCH=arm64] [PUSH=1] [BASE=NAME:TAG]
	@GOOS=linux GOARCH=$(ARCH) go build -ldflags '$(LDFLAGS)' -o $(IMAGE_ROOT)/ \
		./cmd/velero $(VELERO)/cmd/velero-restore-helper $(VELERO)/cmd/velero-helper
	@$(PACKER) -name '$(IMAGE)' -arch $(ARCH) -base '$(BASE)' -push=$(or $(PUSH),0) -dir $(IMAGE_ROOT) -out '$(IMAGE_TAR)'

.PHONY: test-image
test-image: ## Run the tests of the image packer
	GOWORK=off go test -C hack/image -vet=off .

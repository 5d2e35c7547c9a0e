// Package checkpoint is the controller that deletes a node's container
// checkpoint archives as CheckpointRestoreOperator resources ask.
package checkpoint

// The controller watches resources in every namespace, to tell those outside Velero's that they are not obeyed.
// +kubebuilder:rbac:groups=criu.org,resources=checkpointrestoreoperators,verbs=get;list;watch
// +kubebuilder:rbac:groups=criu.org,resources=checkpointrestoreoperators/status,verbs=update
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=checkpointrestoreoperators.criu.org,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods;namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=create

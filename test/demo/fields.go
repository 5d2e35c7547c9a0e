package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed manifests/operator.yaml
var operatorManifests string

func (s stage) backUpByField(ctx context.Context) error {
	heading("1. A backup takes objects by their fields")
	fmt.Println("Creating three CRDs, two of them one operator's, and three Secrets in the namespace queue...")
	if err := errors.Join(s.CreateNamespace(ctx, "queue"), s.Apply(ctx, "queue", operatorManifests)); err != nil {
		return err
	}
	if err := s.storePolicy(ctx, "operator"); err != nil {
		return err
	}
	var backupErr error
	requests, err := s.Audit(func() {
		backupErr = s.velero(ctx, "backup create operator --include-namespaces queue "+
			"--include-cluster-scoped-resources customresourcedefinitions --resource-policies-configmap operator --wait")
	})
	if err := errors.Join(backupErr, err); err != nil {
		return err
	}
	contents, err := s.BackupContents("operator")
	say("The archive on the S3 server holds:")
	show(strings.Join(contents, "\n"))
	say("The API server did the filtering. From its audit log:")
	for _, request := range requests {
		if request.Verb == "list" && request.ObjectRef.Resource == "secrets" && request.ObjectRef.Namespace == "queue" {
			show("LIST " + request.RequestURI)
		}
	}
	return err
}

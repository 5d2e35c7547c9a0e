package main

import "github.com/vmware-tanzu/velero/pkg/cmd/velero"

func main() { _ = velero.NewCommand("velero").Execute() }

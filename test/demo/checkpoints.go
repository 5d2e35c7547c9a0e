package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	corev1api "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/config/crd"
	"github.com/velero-policies/velero-policies/test/archives"
	"github.com/velero-policies/velero-policies/test/harness"
)

const retentionFile = "config/samples/rollouts.yaml"

func (s stage) retainCheckpoints(ctx context.Context) error {
	heading("3. A node's checkpoint archives stay within a policy")
	fmt.Println("Writing archives as containerd would: three each of three Pods, and one whose writing was cut short...")
	dir := filepath.Join(s.Dir, "checkpoints")
	if err := archives.Write(dir, rolloutArchives(time.Now().UTC())...); err != nil {
		return err
	}
	manifest, err := showFile(retentionFile)
	if err != nil {
		return err
	}
	if err := s.velero(ctx, "checkpoint prune --dir "+dir+" -f "+retentionFile+" --dry-run"); err != nil {
		return err
	}

	say("Applying that resource, and starting the server again with --checkpoint-dir...")
	if err := errors.Join(s.Client.Create(ctx, crd.CheckpointRestoreOperator()), s.Apply(ctx, harness.Namespace, manifest)); err != nil {
		return err
	}
	if _, err := s.StartServer(ctx, harness.ServerOptions{Args: []string{"--checkpoint-dir", dir}, Env: []string{"NODE_NAME=demo"}}); err != nil {
		return err
	}
	var events corev1api.EventList
	if err := harness.Poll(ctx, func(ctx context.Context) (bool, error) {
		err := s.Client.List(ctx, &events, client.InNamespace(harness.Namespace), client.MatchingFields{"reason": "Deleted"})
		return len(events.Items) > 0, err
	}); err != nil {
		return fmt.Errorf("waiting for the controller's Event: %w", err)
	}
	say("The controller's Event:")
	show(events.Items[0].Message)
	left, err := archives.List(dir)
	say("The folder now holds:")
	show(strings.Join(left, "\n"))
	return err
}

// rolloutArchives is what a Deployment leaves behind when each day's rollout renames its Pod.
func rolloutArchives(now time.Time) []archives.Archive {
	archive := archives.Archive{Namespace: "shop", Container: "app", Size: 50 << 20}
	var all []archives.Archive
	for i, pod := range []string{"web-a", "web-b", "web-c"} {
		archive.Pod, archive.Time = pod, now.AddDate(0, 0, i-3)
		all = append(all, archive.Series(3, time.Hour)...)
	}
	archive.Time, archive.Cut = now, archives.BetweenEntries
	return append(all, archive)
}

// Command demo shows each feature on a real control plane that it starts and stops itself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/velero-policies/velero-policies/test/harness"
)

func main() {
	keep := flag.Bool("keep", false, "leave the cluster up until Ctrl-C")
	flag.Parse()
	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(keep bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A reader that leaves early, such as head, must not cut the clean-up short.
	signal.Ignore(syscall.SIGPIPE)

	heading("A real cluster, on loopback")
	cluster, err := harness.Start(ctx, harness.Options{Progress: func(step string) { fmt.Println(step + "...") }})
	if err != nil {
		return err
	}
	defer func() {
		fmt.Println("\nStopping the cluster and removing its files.")
		err = errors.Join(err, cluster.Stop())
	}()
	fmt.Println("This cluster has no node, so no container runs: the demo moves Pods through their phases itself.")

	s := stage{cluster}
	for _, act := range []func(context.Context) error{s.backUpByField, s.restoreJobs, s.retainCheckpoints} {
		if err := act(ctx); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return err
		}
	}
	if keep {
		heading("Your turn")
		fmt.Printf("The cluster stays up until you press Ctrl-C here. In another terminal:\n\n")
		fmt.Printf("  export KUBECONFIG=%s\n  %s backup get\n", cluster.Kubeconfig, harness.Ours())
		<-ctx.Done()
	}
	return nil
}

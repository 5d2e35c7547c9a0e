package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/client"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	"github.com/vmware-tanzu/velero/pkg/cmd/util/output"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/version"
)

// answerTimeout is the cost of asking a server that is down. One that is up answers in milliseconds.
const answerTimeout = 2 * time.Second

// ourAnnotations are the beginnings of the keys that only a patched server reads.
var ourAnnotations = []string{"velero.io/job-restore-policy", "velero.io/field-selector"}

// guardAgainstStock keeps a request from a server that would silently ignore part of it.
func guardAgainstStock(root *cobra.Command) {
	for _, noun := range []string{"backup", "schedule", "restore"} {
		for _, command := range createCommands(root, noun) {
			before(command, func(cmd *cobra.Command, _ []string) error { return checkServer(cmd, noun) })
		}
	}
}

func checkServer(cmd *cobra.Command, noun string) error {
	given := oursGiven(cmd.Flags())
	if output.GetOutputFlagValue(cmd) != "" || given == "" && noun != "restore" {
		return nil
	}
	factory := factoryFor(cmd)
	found, err := serverVersion(cmd.Context(), factory)

	consequence := "ignore " + given
	if given == "" {
		consequence = "run the unfinished Jobs that it restores"
	}
	switch {
	case err != nil:
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: cannot tell whether the server in namespace %s is stock Velero, which would %s: %v\n",
			factory.Namespace(), consequence, err)
	case strings.HasSuffix(found, version.Suffix):
	case given == "":
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: the server in namespace %s is stock Velero %q, and will %s.\n", factory.Namespace(), found, consequence)
	default:
		return fmt.Errorf("no %s was created: the server in namespace %s is stock Velero %q, and would %s; switch it to an image whose version ends in %s",
			noun, factory.Namespace(), found, consequence, version.Suffix)
	}
	return nil
}

// oursGiven names what on the command line needs a patched server, or returns "".
func oursGiven(flags *pflag.FlagSet) string {
	var given []string
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Annotations[oursAnnotation] != nil {
			given = append(given, "--"+flag.Name)
		}
	})
	// The features turn their flags into annotations, which the user never typed.
	if flag := flags.Lookup("annotations"); flag != nil && given == nil {
		for _, key := range slices.Sorted(maps.Keys(flag.Value.(*veleroflag.Map).Data())) {
			if slices.ContainsFunc(ourAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
				given = append(given, fmt.Sprintf("the annotation %q", key))
			}
		}
	}
	return strings.Join(given, " and ")
}

// serverVersion asks as `velero version` does, but watches for the answer where that polls.
// The server removes the request by itself.
func serverVersion(ctx context.Context, factory client.Factory) (string, error) {
	kube, err := factory.KubebuilderWatchClient()
	if err != nil {
		return "", err
	}
	request := &velerov1api.ServerStatusRequest{ObjectMeta: metav1.ObjectMeta{Namespace: factory.Namespace(), GenerateName: "velero-cli-"}}
	if err := kube.Create(ctx, request); err != nil {
		return "", err
	}
	// The clock starts only now, so that a slow login or a distant cluster is not taken for a silent server.
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	changes, err := kube.Watch(ctx, &velerov1api.ServerStatusRequestList{},
		kbclient.InNamespace(request.Namespace), kbclient.MatchingFields{"metadata.name": request.Name})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if answer, ok := change.Object.(*velerov1api.ServerStatusRequest); ok && answer.Status.Phase == velerov1api.ServerStatusRequestPhaseProcessed {
			return answer.Status.ServerVersion, nil
		}
	}
	return "", errors.New("it did not answer within " + answerTimeout.String())
}

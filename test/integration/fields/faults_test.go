//go:build integration

package fields_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // The client's result shows a failure.
}

func metadataOnly(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata")
}

func answer(err *apierrors.StatusError) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { refuse(w, err) }
}

func emptyPage(w http.ResponseWriter, r *http.Request) {
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}, Items: []runtime.RawExtension{}}
	if list.Continue = r.URL.Query().Get("continue"); metadataOnly(r) {
		list.APIVersion, list.Kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list) // The backup shows a failure.
}

func cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"apiVersion": "v1", "kind": "SecretList", "items": [`)
}

// Both select the same objects: one in full pages, one by name and then by GET.
const (
	byType = "type=wanted"
	byGlob = "metadata.name=*-wanted"
)

// fault strikes the Secrets of a namespace of its own, so that one backup can meet many.
type fault struct {
	namespace, selector string
	// object is the one whose GET is struck. Without it, the pages after the first are.
	object string
	answer http.HandlerFunc
}

func (f fault) strikes(r *http.Request) bool {
	return r.URL.Path == path.Join("/api/v1/namespaces", f.namespace, "secrets", f.object) && (f.object != "" || r.URL.Query().Has("continue"))
}

func wantedIn(namespace string) []string {
	return in(namespace, "0-wanted", "1-wanted", "2-wanted", "3-wanted", "4-wanted", "5-wanted", "6-wanted")
}

// backUpThrough lets each fault strike up to the given number of times.
func backUpThrough(ctx context.Context, times int64, faults ...fault) backup {
	GinkgoHelper()
	flags := []string{"--include-resources=secrets"}
	var namespaces []string
	for _, f := range faults {
		namespaces = append(namespaces, newNamespace(ctx, f.namespace))
		flags = append(flags, "--field-selector=secrets:metadata.namespace="+f.namespace+","+f.selector)
		for i := range wantedIn(f.namespace) {
			create(ctx, secret(f.namespace, fmt.Sprint(i, "-wanted"), "wanted"), secret(f.namespace, fmt.Sprint(i, "-other"), "other"))
		}
	}
	hits := make([]atomic.Int64, len(faults))
	intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		for i, f := range faults {
			if f.strikes(r) && hits[i].Add(1) <= times {
				apiServer = f.answer
			}
		}
		apiServer.ServeHTTP(w, r)
	})
	b := backUp(ctx, append(flags, "--include-namespaces="+strings.Join(namespaces, ","))...)
	for i, f := range faults {
		Expect(hits[i].Load()).To(BeNumerically(">", 0), "the fault in %s must have struck", f.namespace)
	}
	return b
}

var _ = Describe("When the API server misbehaves", func() {
	var (
		secrets     = schema.GroupResource{Resource: "secrets"}
		expired     = answer(apierrors.NewResourceExpired("the continue token is too old"))
		throttled   = answer(apierrors.NewTooManyRequests("slow down", 0))
		unavailable = answer(apierrors.NewServiceUnavailable("not now"))
	)

	It("the backup is whole after a passing fault in the middle of a LIST", func(ctx context.Context) {
		faults := []fault{
			{"expired", byType, "", expired}, {"expired-names", byGlob, "", expired},
			{"throttled", byType, "", throttled}, {"throttled-names", byGlob, "", throttled},
			{"unavailable", byType, "", unavailable}, {"unavailable-names", byGlob, "", unavailable}, {"unavailable-get", byGlob, "5-wanted", unavailable},
			{"empty-page", byType, "", emptyPage}, {"empty-page-names", byGlob, "", emptyPage},
		}
		b := backUpThrough(ctx, 1, faults...)
		b.mustBeComplete()
		var wanted []string
		for _, f := range faults {
			wanted = append(wanted, wantedIn(f.namespace)...)
		}
		Expect(b.holds("secrets")).To(ConsistOf(wanted))
	})

	It("the backup has an error for each lasting fault", func(ctx context.Context) {
		faults := []fault{
			{"down", byType, "", unavailable}, {"overrun-names", byGlob, "", throttled},
			{"cut-off", byType, "", cutOff}, {"cut-off-names", byGlob, "", cutOff},
			{"forbidden-get", byGlob, "5-wanted", answer(apierrors.NewForbidden(secrets, "5-wanted", errors.New("not yours")))},
		}
		b := backUpThrough(ctx, math.MaxInt64, faults...)
		Expect(b.Status.Phase).To(Equal(velerov1api.BackupPhasePartiallyFailed))
		for _, f := range faults {
			Expect(b.results("errors").Namespaces).To(HaveKey(f.namespace))
		}
		Expect(b.messages("warnings")).To(BeEmpty(), "a failure is not a selector that matches nothing")
	})

	It("an object that is deleted between its name and its GET is passed over", func(ctx context.Context) {
		b := backUpThrough(ctx, 1, fault{"deleted", byGlob, "6-wanted", answer(apierrors.NewNotFound(secrets, "6-wanted"))})
		b.mustBeComplete()
		Expect(b.holds("secrets")).To(Equal(wantedIn("deleted")[:6]))
	})

	It("name and namespace are checked again, for an API that ignores selectors", func(ctx context.Context) {
		create(ctx, secret(newNamespace(ctx, "deaf"), "wanted", "a"), secret("deaf", "other", "a"), secret(newNamespace(ctx, "deaf-too"), "wanted", "a"))
		intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			query := r.URL.Query()
			query.Del("fieldSelector")
			r.URL.RawQuery = query.Encode()
			apiServer.ServeHTTP(w, r)
		})
		b := complete(ctx, "--include-resources=secrets", "--field-selector=secrets:metadata.name=wanted,metadata.namespace=deaf")
		Expect(b.holds("secrets")).To(ConsistOf("deaf/wanted"))
	})
})

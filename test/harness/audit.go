package harness

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
)

const auditFile = "audit.log"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- {level: Metadata, users: [` + serverUser + `]}
`

// Request is one request of a Velero server, as the API server recorded it.
type Request struct {
	// Verb is such as "list", "get" or "create".
	Verb       string
	RequestURI string
	// ObjectRef is empty for a discovery request.
	ObjectRef struct {
		APIGroup, Resource, Subresource, Namespace, Name string
	}
	ResponseStatus struct{ Code int }
}

// Query returns one parameter of the request, such as "fieldSelector".
func (r Request) Query(name string) string {
	uri, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return ""
	}
	return uri.Query().Get(name)
}

// Audit returns the requests that Velero's servers make while action runs.
func (c *Cluster) Audit(action func()) ([]Request, error) {
	earlier, err := os.ReadFile(c.path(auditFile))
	if err != nil {
		return nil, err
	}
	action()
	all, err := os.ReadFile(c.path(auditFile))
	if err != nil {
		return nil, err
	}
	// The API server may be in the middle of a line at either end.
	wholeLines := func(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }
	var requests []Request
	for line := range bytes.Lines(all[wholeLines(earlier):wholeLines(all)]) {
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

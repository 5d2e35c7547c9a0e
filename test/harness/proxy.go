package harness

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// Proxy stands between a Velero server and the cluster's API server.
type Proxy struct {
	// Kubeconfig is the cluster's ServerKubeconfig, by way of the proxy.
	Kubeconfig string

	server *httptest.Server
}

// StartProxy passes each request to handle, which may watch it, change it,
// answer it, or give it to apiServer. Bodies pass as they are, compressed or not.
func (c *Cluster) StartProxy(handle func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)) (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	apiServer := httputil.NewSingleHostReverseProxy(target)
	// Killing a server breaks its watches, which is not worth a line each.
	quiet := log.New(io.Discard, "", 0)
	apiServer.ErrorLog = quiet
	if apiServer.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config)); err != nil {
		return nil, err
	}

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, apiServer) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()

	config := c.ServerConfig()
	config.Host = server.URL
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	proxy := &Proxy{Kubeconfig: c.path("proxy.kubeconfig"), server: server}
	return proxy, WriteKubeconfig(proxy.Kubeconfig, config)
}

// Stop ends the proxy and the watches that pass through it.
func (p *Proxy) Stop() {
	_ = p.server.Config.Close() // Unlike the test server's Close, it does not wait for requests to end.
}

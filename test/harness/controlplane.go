package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-logr/logr"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	velerov2alpha1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v2alpha1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// serverUser is who Velero's servers are to the API server and in its audit log.
const serverUser = "velero-server"

// controllers leaves out those that would take Pods away for want of a node.
var controllers = []string{
	"job", "cronjob", "ttl-after-finished", "garbagecollector", "namespace", "serviceaccount", "root-ca-cert-publisher",
	"deployment", "replicaset", "persistentvolume-binder", "pv-protection", "pvc-protection", "ephemeral-volume",
}

// startControlPlane does without envtest, whose processes can be neither
// killed and started again, nor made to end with their parent.
func (c *Cluster) startControlPlane(ctx context.Context) error {
	address, etcd, peer := FreeAddress(), "http://"+FreeAddress(), "http://"+FreeAddress()
	if err := c.writeCredentials(address); err != nil {
		return err
	}
	if _, err := c.StartProcess("etcd", Program("etcd"), []string{
		"--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls=" + etcd, "--advertise-client-urls=" + etcd, "--listen-peer-urls=" + peer,
	}); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(address)
	c.apiArgs = []string{
		"--etcd-servers=" + etcd, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
		"--tls-cert-file=serving.crt", "--tls-private-key-file=serving.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://" + address, "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--audit-policy-file=audit-policy.yaml", "--audit-log-path=" + auditFile, "--audit-log-maxsize=100000",
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if _, err := c.StartProcess("kube-controller-manager", Program("kube-controller-manager"), []string{
		"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--root-ca-file=serving.crt",
		"--kube-api-qps=1000", "--kube-api-burst=1000", "--controllers=" + strings.Join(controllers, ","),
	}); err != nil {
		return err
	}
	var err error
	c.Client, err = NewClient(c.Config)
	return err
}

// StartAPIServer starts the API server, again after StopAPIServer, on the same address and data.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	if c.apiServer, err = c.StartProcess("kube-apiserver", Program("kube-apiserver"), c.apiArgs); err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return c.apiServer.WaitUntil(ctx, func(ctx context.Context) error {
		return api.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// StopAPIServer kills the API server, and leaves all else running.
func (c *Cluster) StopAPIServer() { c.apiServer.Kill() }

func (c *Cluster) writeCredentials(address string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.Kubeconfig = c.path("kubeconfig")
	c.Config = &rest.Config{
		Host: "https://" + address, BearerToken: rand.Text(), TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	server := c.ServerConfig()
	tokens := fmt.Appendf(nil, "%s,admin,1,system:masters\n%s,%s,2,system:masters\n", c.Config.BearerToken, server.BearerToken, serverUser)
	return errors.Join(
		os.WriteFile(c.path("serving.crt"), certificate, 0o600),
		os.WriteFile(c.path("serving.key"), key, 0o600),
		os.WriteFile(c.path("signing.key"), signingKey, 0o600),
		os.WriteFile(c.path("tokens.csv"), tokens, 0o600),
		os.WriteFile(c.path("audit-policy.yaml"), []byte(auditPolicy), 0o600),
		WriteKubeconfig(c.Kubeconfig, c.Config),
		WriteKubeconfig(c.ServerKubeconfig(), server),
	)
}

// ServerConfig gives the access that Velero's servers have. Only requests made with it are audited.
func (c *Cluster) ServerConfig() *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.BearerToken += "-" + serverUser
	return config
}

// ServerKubeconfig is ServerConfig as a file.
func (c *Cluster) ServerKubeconfig() string { return c.path("server.kubeconfig") }

// WriteKubeconfig saves config's address, certificate authority and token.
func WriteKubeconfig(file string, config *rest.Config) error {
	const name = "velero-policies-test"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, file)
}

// NewClient returns a client that knows the types of Kubernetes and of Velero.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextv1.AddToScheme, velerov1api.AddToScheme, velerov2alpha1api.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

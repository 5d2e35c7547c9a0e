# `tilt up` runs this tree's Velero on a local cluster, and rebuilds it on a change.
# `tilt ci` also runs the e2e suite. See docs/install-development.md.

docker_prune_settings(disable=True)
config.define_string('focus', usage='Run only the e2e specs whose names match')
settings = config.parse()
context = k8s_context()
archive = '_build/e2e/tilt-image.tar'

def query(*args):
    return str(local(['kubectl', '--context', context] + list(args), quiet=True, echo_off=True)).strip()

def image_loader():
    """Returns the command that puts the image on the cluster's nodes, with no registry."""
    if context.startswith('kind-'):
        return 'kind load image-archive %s --name %s' % (archive, shlex.quote(context.removeprefix('kind-')))
    if context.startswith('k3d-'):
        return 'k3d image import %s --cluster %s' % (archive, shlex.quote(context.removeprefix('k3d-')))
    if context == 'onenode':
        return 'ctr --namespace k8s.io images import %s' % archive
    fail('The context "%s" is not a local cluster. Choose one of kind or k3d with --context, or run `make e2e-shell`.' % context)

load_image = image_loader()
allow_k8s_contexts(context)

# Any cluster can be given such a name, so its address must be this machine's too.
server = query('config', 'view', '--minify', '--output', 'jsonpath={.clusters[0].cluster.server}')
if server.split('://')[-1].rsplit(':', 1)[0] not in ['127.0.0.1', '0.0.0.0', 'localhost', '[::1]']:
    fail('The context "%s" is not a local cluster: its API server is at %s.' % (context, server))

node = decode_json(query('get', 'nodes', '--output', 'json'))['items'][0]
node_ip = [a['address'] for a in node['status']['addresses'] if a['type'] == 'InternalIP'][0]

s3_namespace, s3 = read_yaml_stream('config/tilt/s3.yaml')
s3['spec']['template']['spec']['nodeName'] = node['metadata']['name']
k8s_yaml(encode_yaml_stream([s3_namespace, s3]))
# The CLI downloads logs and backups through this port.
k8s_resource('s3', port_forwards='17070:7070')

custom_build(
    'velero-policies',
    'make image IMAGE=$EXPECTED_REF ARCH=%s IMAGE_TAR=%s PUSH=0 && %s' % (node['status']['nodeInfo']['architecture'], archive, load_image),
    deps=['cmd', 'config/crd', 'internal', 'pkg', 'patches', 'go.mod', 'hack/image', '_build/velero/internal', '_build/velero/pkg'],
    ignore=['**/*_test.go', '**/testdata'],
    skips_local_docker=True,
    disable_push=True,
)

watch_file('pkg/install')
watch_file('config/crd')
local('make build')
k8s_yaml(local([
    'bin/velero', 'install', '--dry-run', '--output', 'yaml', '--kubecontext', context, '--namespace', 'velero',
    '--image', 'velero-policies:dev', '--use-checkpoint-retention', '--velero-pod-cpu-request', '100m',
    '--provider', 'aws', '--plugins', 'velero/velero-plugin-for-aws:v1.14.3', '--use-volume-snapshots=false',
    '--bucket', 'velero', '--prefix', 'tilt', '--secret-file', 'config/tilt/s3-credentials', '--backup-location-config',
    'region=us-east-1,s3ForcePathStyle=true,checksumAlgorithm=,s3Url=http://%s:7070,publicUrl=http://127.0.0.1:17070' % node_ip,
], quiet=True))
k8s_resource('velero', resource_deps=['s3', 'uncategorized'])
k8s_resource('node-agent', resource_deps=['velero'])

local_resource(
    'e2e',
    'make e2e-suite && cd test/e2e && ../../_build/e2e/e2e.test -ginkgo.v -ginkgo.silence-skips -ginkgo.fail-on-empty -ginkgo.focus="$FOCUS"',
    env={'E2E_CONTEXT': context, 'FOCUS': settings.get('focus', '')},
    resource_deps=['velero', 'node-agent'],
    auto_init=config.tilt_subcommand == 'ci',
    trigger_mode=TRIGGER_MODE_MANUAL,
)
